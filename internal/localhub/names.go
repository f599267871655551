package localhub

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
)

var repoName = regexp.MustCompile(`^(\w[\w-]*)/([\w.-]+)$`)

// Rename gives the repository another name. The old one redirects until a new repository takes it. Dir moves.
func (r *Repo) Rename(name string) error {
	defer r.hub.lock()()
	changes := &github.EditChange{Repo: &github.EditRepo{Name: &github.RepoName{From: new(r.name)}}}
	if err := r.moveTo(r.owner + "/" + name); err != nil {
		return err
	}
	r.emit("repository", r.owner, event{Action: "renamed", Changes: changes})
	return nil
}

// Transfer is Rename to another account. The repository leaves its installation, if it has one, and joins that account's.
func (r *Repo) Transfer(owner string) error {
	defer r.hub.lock()()
	changes := &github.EditChange{Owner: &github.EditOwner{OwnerInfo: &github.OwnerInfo{User: r.hub.userJSON(r.owner)}}}
	if _, _, err := r.hub.splitFreeName(owner + "/" + r.name); err != nil {
		return err
	}
	installed := r.installation != nil
	r.uninstall()
	err := r.moveTo(owner + "/" + r.name)
	if installed {
		r.install()
	}
	if err == nil {
		r.emit("repository", r.owner, event{Action: "transferred", Changes: changes})
	}
	return err
}

func (r *Repo) moveTo(fullName string) error {
	owner, name, err := r.hub.splitFreeName(fullName)
	if err != nil {
		return err
	}
	dir := r.hub.repoDir(fullName)
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	if err := os.Rename(r.Dir(), dir); err != nil {
		return err
	}
	r.owner, r.name, r.formerNames = owner, name, append(r.formerNames, strings.ToLower(r.FullName()))
	r.fullName.Store(&fullName)
	return nil
}

func (h *Hub) splitFreeName(fullName string) (owner, name string, err error) {
	parts := repoName.FindStringSubmatch(fullName)
	if parts == nil {
		return "", "", fmt.Errorf("%q is not of the form owner/name", fullName)
	}
	_, err = os.Stat(h.repoDir(fullName))
	if err == nil || slices.ContainsFunc(h.repos, func(r *Repo) bool { return r.isNamed(fullName) }) {
		return "", "", fmt.Errorf("repository %s already exists", fullName)
	}
	return parts[1], parts[2], nil
}

func (h *Hub) repoDir(fullName string) string { return filepath.Join(h.opts.Dir, fullName+".git") }

func (r *Repo) isNamed(fullName string) bool { return strings.EqualFold(r.FullName(), fullName) }

// findRepo also knows former names.
func (h *Hub) findRepo(owner, name string) *Repo {
	fullName := strings.ToLower(owner + "/" + name)
	if r := find(h.repos, func(r *Repo) bool { return r.isNamed(fullName) }); r != nil {
		return r
	}
	return find(h.repos, func(r *Repo) bool { return slices.Contains(r.formerNames, fullName) })
}

func (h *Hub) repoByID(id int64) *Repo {
	return find(h.repos, func(r *Repo) bool { return r.id == id })
}
