package try

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// gitIn is git in one folder.
type gitIn struct {
	dir          string
	options, env []string
}

func (g gitIn) run(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"-C", g.dir, "--no-optional-locks"}, g.options, args)...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, g.env...) // no GIT_DIR from a hook
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", errors.New(strings.TrimPrefix(strings.TrimSpace(string(failed.Stderr)), "fatal: "))
	}
	return string(out), err
}

// git returns a command's output without the white space around it.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := gitIn{dir: dir}.run(ctx, "", args...)
	return strings.TrimSpace(out), err
}

// gitList returns the entries that a command ends with NUL.
func gitList(ctx context.Context, dir string, args ...string) ([]string, error) {
	out, err := gitIn{dir: dir}.run(ctx, "", args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

func commitOf(ctx context.Context, dir, ref string) string {
	sha, _ := git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	return sha
}
