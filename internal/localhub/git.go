package localhub

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

const (
	heads   = "refs/heads/"
	zeroSHA = "0000000000000000000000000000000000000000"
)

// gitCommand knows nothing of the user's environment or configuration, and leaves no process behind.
func gitCommand(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("git", append([]string{"-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"LC_ALL=C",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_ALLOW_PROTOCOL=file",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_LITERAL_PATHSPECS=1",
	}
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git in %s: %w: %s", cmd.Dir, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

var isSHA = regexp.MustCompile(`^[0-9a-f]{40}$`).MatchString

func trimmed(out string, err error) (string, error) { return strings.TrimSpace(out), err }

func (r *Repo) git(args ...string) (string, error) { return output(gitCommand(r.Dir(), args...)) }

// gitWith runs git with input and further environment variables.
func (r *Repo) gitWith(input string, env []string, args ...string) (string, error) {
	cmd := gitCommand(r.Dir(), args...)
	cmd.Stdin, cmd.Env = strings.NewReader(input), append(cmd.Env, env...)
	return output(cmd)
}

// objectType is empty for anything but the full ID of an object that exists.
func (r *Repo) objectType(sha string) string {
	if !isSHA(sha) {
		return ""
	}
	kind, _ := trimmed(r.git("cat-file", "-t", "--", sha))
	return kind
}

func resolveIn(dir, rev string) (string, error) {
	sha, err := trimmed(output(gitCommand(dir, "rev-parse", "--verify", "--end-of-options", rev+"^{commit}")))
	if err != nil {
		return "", fmt.Errorf("no commit %q: %w", rev, err)
	}
	return sha, nil
}

// resolve turns a branch, or anything else that names a commit, into its SHA.
func (r *Repo) resolve(rev string) (string, error) {
	if sha, found := r.tips[rev]; found {
		return sha, nil
	}
	return resolveIn(r.Dir(), rev)
}

func (r *Repo) fetch(source, refspec string) error {
	_, err := r.git("-c", "protocol.version=2", "fetch", "--quiet", "--no-tags", "--update-shallow", source, "+"+refspec)
	return err
}

func (r *Repo) readTips() (map[string]string, error) { return r.readRefs(heads, "%(refname:lstrip=2)") }

func (r *Repo) readRefs(namespace, nameFormat string) (map[string]string, error) {
	out, err := r.git("for-each-ref", "--format=%(objectname) "+nameFormat, namespace)
	refs := map[string]string{}
	for line := range strings.Lines(out) {
		sha, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		refs[name] = sha
	}
	return refs, err
}

// mergeBase is empty for commits with no common ancestor.
func (r *Repo) mergeBase(a, b string) string {
	sha, _ := trimmed(r.git("merge-base", a, b))
	return sha
}

// diff is what head adds to base, as a pull request shows it.
func (r *Repo) diff(base, head string, options ...string) (string, error) {
	return r.git(append([]string{"diff", "-M", base + "..." + head}, options...)...)
}
