package localhub

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"path"
	"strings"

	"github.com/google/go-github/v62/github"
)

// maxInlineContent is the size above which GitHub serves a file's bytes only raw.
const maxInlineContent = 1 << 20

// File reads a file at rev.
func (r *Repo) File(rev, path string) (string, error) {
	defer r.hub.lock()()
	sha, err := r.resolve(rev)
	if err != nil {
		return "", err
	}
	return r.git("cat-file", "blob", sha+":"+path)
}

func getContents(c *call) reply {
	ref := cmp.Or(c.query("ref"), DefaultBranch)
	commit, err := c.repo.resolve(ref)
	if err != nil {
		return problem(http.StatusNotFound, "No commit found for the ref "+ref)
	}
	name := strings.Trim(c.PathValue("path"), "/")
	id, err := trimmed(c.repo.git("rev-parse", "--verify", commit+":"+name))
	if err != nil {
		return notFound()
	}
	content, err := c.repo.git("cat-file", "blob", id)
	if err != nil {
		return listFolder(c.repo, name, id)
	}
	if c.accepts("raw") {
		return mediaReply("raw", []byte(content))
	}
	file := contentJSON("file", name, id)
	file.Size, file.Encoding, file.Content = new(len(content)), new("none"), new("")
	if len(content) <= maxInlineContent {
		file.Encoding, file.Content = new("base64"), new(base64.StdEncoding.EncodeToString([]byte(content)))
	}
	return ok(file)
}

func listFolder(r *Repo, folder, tree string) reply {
	out, err := r.git("ls-tree", "-z", tree)
	if err != nil {
		return notFound()
	}
	entries := []*github.RepositoryContent{}
	for line := range strings.FieldsFuncSeq(out, func(r rune) bool { return r == 0 }) {
		info, name, _ := strings.Cut(line, "\t")
		modeTypeID := strings.Fields(info)
		kind := cmp.Or(map[string]string{"040000": "dir", "120000": "symlink"}[modeTypeID[0]], "file")
		entries = append(entries, contentJSON(kind, path.Join(folder, name), modeTypeID[2]))
	}
	return ok(entries)
}

func contentJSON(kind, name, id string) *github.RepositoryContent {
	return &github.RepositoryContent{Type: &kind, Name: new(path.Base(name)), Path: &name, SHA: &id}
}
