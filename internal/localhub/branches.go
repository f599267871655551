package localhub

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Files holds contents by path. A file that begins with "#!" is executable.
type Files map[string]string

// Commit writes files on a branch and returns the commit's SHA. A new branch starts from the default one.
func (r *Repo) Commit(branch, message string, files Files) (string, error) {
	return r.move(branch, func() error { return r.commit(branch, message, files, nil) })
}

// Remove commits the deletion of paths and returns the commit's SHA.
func (r *Repo) Remove(branch, message string, paths ...string) (string, error) {
	return r.move(branch, func() error { return r.commit(branch, message, nil, paths) })
}

// ImportBranch points a branch at rev of the checkout in dir, which is only read, and returns the SHA.
func (r *Repo) ImportBranch(branch, dir, rev string) (string, error) {
	return r.move(branch, func() error { return r.importBranch(branch, dir, rev) })
}

// SetBranch creates a branch at rev, or forces it there.
func (r *Repo) SetBranch(branch, rev string) error {
	_, err := r.move(branch, func() error {
		sha, err := r.resolve(rev)
		if err == nil {
			_, err = r.git("update-ref", heads+branch, sha)
		}
		return err
	})
	return err
}

// DeleteBranch also closes the pull requests from and to the branch, as GitHub does.
func (r *Repo) DeleteBranch(branch string) error {
	_, err := r.move(branch, func() error {
		_, err := r.git("update-ref", "-d", heads+branch)
		return err
	})
	return err
}

// Tip is the SHA of a branch, or "" if there is no such branch.
func (r *Repo) Tip(branch string) string {
	defer r.hub.lock()()
	return r.tips[branch]
}

// Refs gives the SHAs of the refs in a namespace such as "refs/wbbot", by full name.
func (r *Repo) Refs(namespace string) (map[string]string, error) {
	defer r.hub.lock()()
	return r.readRefs(namespace, "%(refname)")
}

// Branches lists the branches by name.
func (r *Repo) Branches() []string {
	defer r.hub.lock()()
	return slices.Sorted(maps.Keys(r.tips))
}

// move makes a change as the repository's owner and returns the branch's new tip.
func (r *Repo) move(branch string, change func() error) (string, error) {
	defer r.hub.lock()()
	if err := change(); err != nil {
		return "", err
	}
	err := r.announcePushes(r.owner)
	return r.tips[branch], err
}

var pathQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (r *Repo) commit(branch, message string, files Files, removed []string) error {
	var script strings.Builder
	fmt.Fprintf(&script, "commit %s\ncommitter %s <%[2]s@example.com> %d +0000\ndata %d\n%s\n",
		heads+branch, r.owner, r.hub.now().Unix(), len(message), message)
	if parent := cmp.Or(r.tips[branch], r.tips[DefaultBranch]); parent != "" {
		fmt.Fprintf(&script, "from %s\n", parent)
	}
	for _, path := range removed {
		fmt.Fprintf(&script, "D \"%s\"\n", pathQuoter.Replace(path))
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		content, mode := files[path], "100644"
		if strings.HasPrefix(content, "#!") {
			mode = "100755"
		}
		fmt.Fprintf(&script, "M %s inline \"%s\"\ndata %d\n%s\n", mode, pathQuoter.Replace(path), len(content), content)
	}
	_, err := r.gitWith(script.String(), nil, "fast-import", "--quiet")
	return err
}

func (r *Repo) importBranch(branch, dir, rev string) error {
	source, err := trimmed(output(gitCommand(dir, "rev-parse", "--absolute-git-dir")))
	if err != nil {
		return err
	}
	sha, err := resolveIn(dir, rev)
	if err != nil {
		return err
	}
	return r.fetch(source, sha+":"+heads+branch)
}
