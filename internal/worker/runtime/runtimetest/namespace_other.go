//go:build !linux

package runtimetest

import "errors"

func enterUserNamespace() error { return errors.ErrUnsupported }
