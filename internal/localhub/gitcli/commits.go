package gitcli

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Files holds contents by path. A file that begins with "#!" is executable.
type Files map[string]string

var pathQuoter = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// NewCommit describes a commit to make.
type NewCommit struct {
	Branch, Parent string // Parent is empty for a first commit
	Committer      string
	When           time.Time
	Message        string
	Files          Files
	Removed        []string
}

// Commit makes a commit without a checkout, and moves its branch.
func (d Dir) Commit(c NewCommit) error {
	var script strings.Builder
	fmt.Fprintf(&script, "commit %s\ncommitter %s <%[2]s@example.com> %d +0000\ndata %d\n%s\n",
		BranchPrefix+c.Branch, c.Committer, c.When.Unix(), len(c.Message), c.Message)
	if c.Parent != "" {
		fmt.Fprintf(&script, "from %s\n", c.Parent)
	}
	for _, path := range c.Removed {
		fmt.Fprintf(&script, "D \"%s\"\n", pathQuoter.Replace(path))
	}
	for _, path := range slices.Sorted(maps.Keys(c.Files)) {
		content, mode := c.Files[path], "100644"
		if strings.HasPrefix(content, "#!") {
			mode = "100755"
		}
		fmt.Fprintf(&script, "M %s inline \"%s\"\ndata %d\n%s\n", mode, pathQuoter.Replace(path), len(content), content)
	}
	_, err := d.RunWith(script.String(), nil, "fast-import", "--quiet")
	return err
}

// Merge commits git's merge of other into c.Parent, and moves the branch. It fails if there is a conflict.
func (d Dir) Merge(c NewCommit, other string) (sha string, err error) {
	tree, err := Trimmed(d.Run("merge-tree", "--write-tree", c.Parent, other))
	if err != nil {
		return "", err
	}
	date := fmt.Sprintf("@%d +0000", c.When.Unix())
	sha, err = Trimmed(d.RunWith("", []string{"GIT_AUTHOR_DATE=" + date, "GIT_COMMITTER_DATE=" + date},
		"-c", "user.name="+c.Committer, "-c", "user.email="+c.Committer+"@example.com", "commit-tree", "-p", c.Parent, "-p", other, "-m", c.Message, tree))
	if err == nil {
		_, err = d.Run("update-ref", BranchPrefix+c.Branch, sha)
	}
	return sha, err
}

// ImportBranch points a branch at rev of the checkout in dir, which is only read.
func (d Dir) ImportBranch(branch, dir, rev string) error {
	source, err := Trimmed(Dir(dir).Run("rev-parse", "--absolute-git-dir"))
	if err != nil {
		return err
	}
	sha, err := Dir(dir).Resolve(rev)
	if err != nil {
		return err
	}
	return d.Fetch(source, sha+":"+BranchPrefix+branch)
}

// Commit is one commit, with the paths that it changed against its first parent.
type Commit struct {
	SHA, Tree                string
	Parents                  []string
	Author, Committer        Signature
	Message                  string
	Added, Modified, Removed []string
	// Verified is set for a commit that the hub signed, which it does only in the Git Data API.
	Verified bool
}

// Signature says who made a commit, and when.
type Signature struct {
	Name, Email string
	When        time.Time
}

// Log lists the commits that the arguments of git log select. It leaves Verified unset.
func (d Dir) Log(revs ...string) ([]Commit, error) {
	const format, headerFields = "%H%x00%T%x00%P%x00%an%x00%ae%x00%at%x00%cn%x00%ce%x00%ct%x00%B", 10
	args := []string{"log", "-z", "--format=" + format, "--name-status", "--no-renames", "--diff-merges=first-parent"}
	out, err := d.Run(append(append(args, revs...), "--")...)
	var commits []Commit
	for f := strings.Split(out, "\x00"); len(f) >= headerFields; {
		c := Commit{
			SHA: f[0], Tree: f[1], Parents: strings.Fields(f[2]),
			Author: parseSignature(f[3:6]), Committer: parseSignature(f[6:9]), Message: f[9],
		}
		// Pairs of a one-letter status and a path follow, up to the next commit's SHA.
		for f = f[headerFields:]; len(f) >= 2 && len(strings.TrimSpace(f[0])) == 1; f = f[2:] {
			switch strings.TrimSpace(f[0]) {
			case "A":
				c.Added = append(c.Added, f[1])
			case "D":
				c.Removed = append(c.Removed, f[1])
			default:
				c.Modified = append(c.Modified, f[1])
			}
		}
		commits = append(commits, c)
	}
	return commits, err
}

func parseSignature(fields []string) Signature {
	seconds, _ := strconv.ParseInt(fields[2], 10, 64)
	return Signature{Name: fields[0], Email: fields[1], When: time.Unix(seconds, 0).UTC()}
}

// WriteObject stores an object of the given type and returns its ID.
func (d Dir) WriteObject(kind, content string) (string, error) {
	return Trimmed(d.RunWith(content, nil, "hash-object", "-w", "--stdin", "-t", kind))
}

// WriteTree applies lines in the format of update-index to a base tree, which may be empty, and returns the new tree's ID.
func (d Dir) WriteTree(base, indexLines string) (string, error) {
	index := filepath.Join(string(d), "api-index")
	defer os.Remove(index)
	env := []string{"GIT_INDEX_FILE=" + index}
	if _, err := d.RunWith("", env, "read-tree", cmp.Or(base, "--empty")); err != nil {
		return "", err
	}
	if _, err := d.RunWith(indexLines, env, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return Trimmed(d.RunWith("", env, "write-tree"))
}
