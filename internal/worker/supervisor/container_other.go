//go:build !linux

package supervisor

func takeRole([]string) (done bool, err error) { return false, nil }
