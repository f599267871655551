//go:build !linux

package supervisor

import "errors"

func beFirstProcess([]string) error { return errors.ErrUnsupported }

func takeRole(args []string) ([]string, error) { return args, nil }
