package gitops

import (
	"fmt"
	"strings"
	"unicode"
)

// maxPathBytes is the longest path that Linux can check out.
const maxPathBytes = 4096

// pathFault says why a path is unsafe to check out on some system, or is empty.
func pathFault(path string) string {
	switch {
	case len(path) > maxPathBytes:
		return fmt.Sprintf("the path is longer than %d bytes", maxPathBytes)
	case strings.Contains(path, "\x00"):
		return "the path holds a NUL"
	}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." {
			return "the path is not a plain relative one"
		}
		for part := range strings.SplitSeq(name, `\`) {
			if part == ".." {
				return `a path may not hold ".."`
			}
			if alias := fold(part); alias == ".git" || alias == "git~1" {
				return "a path may not lead into .git"
			}
		}
	}
	return ""
}

// fold drops from a name what Windows or macOS would ignore in it.
func fold(name string) string {
	name, _, _ = strings.Cut(name, ":")
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name), ". ")
}
