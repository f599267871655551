package state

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

// MoveTo changes the repository's full name and moves its folder.
func (r *Repo) MoveTo(fullName string) error {
	owner, name, err := r.Hub.SplitFreeName(fullName)
	if err != nil {
		return err
	}
	dir := r.Hub.repoDir(fullName)
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	if err := os.Rename(r.Dir(), dir); err != nil {
		return err
	}
	r.Owner, r.Name, r.formerNames = owner, name, append(r.formerNames, strings.ToLower(r.FullName()))
	r.fullName.Store(&fullName)
	return nil
}

// renameFields are those of the event for a renamed account.
type renameFields struct {
	Account    *github.User `json:"account"`
	TargetType string       `json:"target_type"`
}

// RenameAccount changes an account's login, moves its repositories, and emits the event.
func (h *Hub) RenameAccount(login, newLogin string) error {
	if h.Accounts[strings.ToLower(newLogin)] != nil {
		return fmt.Errorf("the login %s is taken", newLogin)
	}
	for _, r := range Where(h.Repos, func(r *Repo) bool { return strings.EqualFold(r.Owner, login) }) {
		if err := r.MoveTo(newLogin + "/" + r.Name); err != nil {
			return err
		}
	}
	account, in := h.Account(login), h.InstallationOf(login)
	delete(h.Accounts, strings.ToLower(login))
	account.login, h.Accounts[strings.ToLower(newLogin)] = newLogin, account
	if strings.EqualFold(h.App.Owner, login) {
		h.App.Owner = newLogin
	}
	if in != nil {
		in.Owner = newLogin
	}
	h.Emit("installation_target", in, newLogin, Event{
		Action: "renamed", Changes: &Changes{Login: &github.RepoName{From: &login}}, renameFields: &renameFields{h.UserJSON(newLogin), account.Kind},
	})
	return nil
}

// SplitFreeName splits "owner/name", and fails if it is malformed or taken.
func (h *Hub) SplitFreeName(fullName string) (owner, name string, err error) {
	parts := repoName.FindStringSubmatch(fullName)
	if parts == nil {
		return "", "", fmt.Errorf("%q is not of the form owner/name", fullName)
	}
	_, err = os.Stat(h.repoDir(fullName))
	if err == nil || slices.ContainsFunc(h.Repos, func(r *Repo) bool { return r.IsNamed(fullName) }) {
		return "", "", fmt.Errorf("repository %s already exists", fullName)
	}
	return parts[1], parts[2], nil
}

func (h *Hub) repoDir(fullName string) string { return filepath.Join(h.dir, fullName+".git") }

// IsNamed compares the repository's present name, ignoring case.
func (r *Repo) IsNamed(fullName string) bool { return strings.EqualFold(r.FullName(), fullName) }

// FindRepo finds a repository by its present or a former name, or is nil.
func (h *Hub) FindRepo(owner, name string) *Repo {
	fullName := strings.ToLower(owner + "/" + name)
	if r := Find(h.Repos, func(r *Repo) bool { return r.IsNamed(fullName) }); r != nil {
		return r
	}
	return Find(h.Repos, func(r *Repo) bool { return slices.Contains(r.formerNames, fullName) })
}

// RepoByID is nil if there is no such repository.
func (h *Hub) RepoByID(id int64) *Repo {
	return Find(h.Repos, func(r *Repo) bool { return r.ID == id })
}
