package localhub

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

func (r *Repo) writeObject(kind, content string) (string, error) {
	return trimmed(r.gitWith(content, nil, "hash-object", "-w", "--stdin", "-t", kind))
}

func createBlob(c *call) reply {
	var input struct{ Content, Encoding string }
	if !c.decode(&input) {
		return badJSON()
	}
	if input.Encoding == "base64" {
		content, err := base64.StdEncoding.DecodeString(input.Content)
		if err != nil {
			return unprocessable("content is not valid Base64")
		}
		input.Content = string(content)
	}
	sha, err := c.repo.writeObject("blob", input.Content)
	if err != nil {
		return serverError(err)
	}
	return created(github.Blob{SHA: &sha, URL: new(c.repo.apiURL() + "/git/blobs/" + sha)})
}

// entryTypes gives the type that each mode needs. Whole folders, which GitHub takes too, are left out.
var entryTypes = map[string]string{"100644": "blob", "100755": "blob", "120000": "blob", "160000": "commit"}

type treeEntry struct {
	Path, Mode, Type string
	SHA, Content     *string
}

// indexLine is the entry in the format of update-index, where mode 0 deletes.
func (r *Repo) indexLine(e treeEntry, base string) (string, error) {
	switch {
	case entryTypes[e.Mode] == "" || entryTypes[e.Mode] != cmp.Or(e.Type, entryTypes[e.Mode]):
		return "", errors.New("tree.mode and tree.type must be those of a file, link or submodule")
	case slices.ContainsFunc(strings.Split(e.Path, "/"), func(name string) bool { return slices.Contains([]string{"", ".", "..", ".git"}, name) }):
		return "", errors.New("tree.path contains a malformed path component")
	case e.SHA != nil && e.Content != nil:
		return "", errors.New("tree.sha and tree.content cannot both be given")
	case e.Content != nil:
		sha, err := r.writeObject("blob", *e.Content)
		return fmt.Sprintf("%s %s\t%s\x00", e.Mode, sha, e.Path), err
	case e.SHA != nil:
		return fmt.Sprintf("%s %s\t%s\x00", e.Mode, *e.SHA, e.Path), nil
	}
	if _, err := r.git("rev-parse", "--verify", cmp.Or(base, zeroSHA)+":"+e.Path); err != nil {
		return "", errors.New("GitRPC::BadObjectState")
	}
	return fmt.Sprintf("0 %s\t%s\x00", zeroSHA, e.Path), nil
}

func createTree(c *call) reply {
	var input struct {
		Base string `json:"base_tree"`
		Tree []treeEntry
	}
	switch {
	case !c.decode(&input):
		return badJSON()
	case len(input.Tree) == 0:
		return unprocessable("Invalid tree info")
	case input.Base != "" && c.repo.objectType(input.Base) == "":
		return unprocessable("base_tree is not a valid tree oid")
	}
	var lines strings.Builder
	for _, entry := range input.Tree {
		line, err := c.repo.indexLine(entry, input.Base)
		if err != nil {
			return unprocessable(err.Error())
		}
		lines.WriteString(line)
	}
	sha, err := c.repo.writeTree(input.Base, lines.String())
	if err != nil {
		return unprocessable("tree.sha is not a valid blob")
	}
	return created(github.Tree{SHA: &sha, Truncated: new(false)})
}

func (r *Repo) writeTree(base, indexLines string) (string, error) {
	index := filepath.Join(r.Dir(), "api-index")
	defer os.Remove(index)
	env := []string{"GIT_INDEX_FILE=" + index}
	if _, err := r.gitWith("", env, "read-tree", cmp.Or(base, "--empty")); err != nil {
		return "", err
	}
	if _, err := r.gitWith(indexLines, env, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return trimmed(r.gitWith("", env, "write-tree"))
}

func (h *Hub) identity(who *github.CommitAuthor) string {
	when := cmp.Or(who.Date, stamp(h.now()))
	return fmt.Sprintf("%s <%s> %d %s", who.GetName(), who.GetEmail(), when.Unix(), when.Format("-0700"))
}

// standInSignature makes a signed commit's ID differ from that of the same commit unsigned.
const standInSignature = "-----BEGIN PGP SIGNATURE-----\n\nlocalhub\n-----END PGP SIGNATURE-----"

func createCommit(c *call) reply {
	var input struct {
		Message, Tree, Signature string
		Parents                  []string
		Author, Committer        *github.CommitAuthor
	}
	switch {
	case !c.decode(&input):
		return badJSON()
	case c.repo.objectType(input.Tree) != "tree":
		return unprocessable("Tree SHA does not exist")
	}
	headers := []string{"tree " + input.Tree}
	for _, parent := range input.Parents {
		if c.repo.objectType(parent) != "commit" {
			return unprocessable("Parent SHA does not exist or is not a commit object")
		}
		headers = append(headers, "parent "+parent)
	}
	signed := input.Author == nil && input.Committer == nil && input.Signature == ""
	if signed {
		input.Committer, input.Signature = &github.CommitAuthor{Name: new("GitHub"), Email: new("noreply@example.com")}, standInSignature
	}
	author := cmp.Or(input.Author, &github.CommitAuthor{
		Name: new(BotLogin), Email: new(fmt.Sprintf("%d+%s@users.noreply.example.com", c.hub.account(BotLogin).id, BotLogin)),
	})
	headers = append(headers, "author "+c.hub.identity(author), "committer "+c.hub.identity(cmp.Or(input.Committer, author)))
	if input.Signature != "" {
		headers = append(headers, "gpgsig "+strings.ReplaceAll(input.Signature, "\n", "\n "))
	}
	sha, err := c.repo.writeObject("commit", strings.Join(headers, "\n")+"\n\n"+input.Message)
	if err != nil {
		return unprocessable("The commit is malformed")
	}
	c.repo.signed[sha] = signed
	return gitCommitReply(c.repo, sha, created)
}

func getGitCommit(c *call) reply {
	if c.repo.objectType(c.PathValue("sha")) != "commit" {
		return notFound()
	}
	return gitCommitReply(c.repo, c.PathValue("sha"), ok)
}

func gitCommitReply(r *Repo, sha string, answer func(any) reply) reply {
	view, err := r.readCommitJSON(sha)
	if err != nil {
		return serverError(err)
	}
	view.Commit.SHA, view.Commit.Parents, view.Commit.HTMLURL = view.SHA, view.Parents, view.HTMLURL
	return answer(view.Commit)
}
