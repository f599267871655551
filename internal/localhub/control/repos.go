package control

import (
	"os"
	"slices"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/gitcli"
	"wbbot/internal/localhub/state"
)

// CreateRepo makes "owner/name" with one commit that holds files, and installs the App on it.
func (h *Hub) CreateRepo(fullName string, files gitcli.Files) (*Repo, error) {
	defer h.lock()()
	return repoHandle(h.state.AddRepo(fullName, nil, func(r *state.Repo) error {
		return r.Commit(state.DefaultBranch, "Initial commit", files, nil)
	}))
}

// CreateEmptyRepo is CreateRepo without the commit.
func (h *Hub) CreateEmptyRepo(fullName string) (*Repo, error) {
	defer h.lock()()
	return repoHandle(h.state.AddRepo(fullName, nil, func(*state.Repo) error { return nil }))
}

// ImportRepo makes "owner/name" with its default branch at rev of the checkout in dir,
// and installs the App on it. Commits keep their IDs, and dir is only read.
func (h *Hub) ImportRepo(fullName, dir, rev string) (*Repo, error) {
	defer h.lock()()
	return repoHandle(h.state.AddRepo(fullName, nil, func(r *state.Repo) error { return r.Git().ImportBranch(state.DefaultBranch, dir, rev) }))
}

// Fork copies the repository to another owner, without the App.
func (r *Repo) Fork(owner string) (*Repo, error) {
	defer r.lock()()
	return repoHandle(r.state.Hub.AddRepo(owner+"/"+r.state.Name, r.state, func(fork *state.Repo) error {
		fork.Public = r.state.Public
		return fork.Git().Fetch(r.state.Dir(), gitcli.BranchPrefix+"*:"+gitcli.BranchPrefix+"*")
	}))
}

// Delete removes the repository. Pull requests from it stay open, with a null head repository.
func (r *Repo) Delete() error {
	defer r.lock()()
	r.state.Deleted = true
	r.state.Hub.Repos = slices.DeleteFunc(r.state.Hub.Repos, func(other *state.Repo) bool { return other == r.state })
	r.state.Hub.Notify()
	return os.RemoveAll(r.state.Dir())
}

// SetPublic lets anyone read the repository, or stops that.
func (r *Repo) SetPublic(public bool) {
	defer r.lock()()
	if r.state.Public != public {
		r.state.Public = public
		r.state.Emit("repository", r.state.Owner, state.Event{Action: map[bool]string{true: "publicized", false: "privatized"}[public]})
	}
}

// SetProperty sets one of the organization's custom properties, of the kind that holds a list.
func (r *Repo) SetProperty(name string, values ...string) {
	defer r.lock()()
	if r.state.Properties == nil {
		r.state.Properties = map[string][]string{}
	}
	r.state.Properties[name] = slices.Clone(values)
}

// ID is the repository's numeric ID.
func (r *Repo) ID() int64 { return r.state.ID }

// FullName is "owner/name".
func (r *Repo) FullName() string { return r.state.FullName() }

// Dir is the bare repository on disk, for reading: the hub does not notice what others write there.
func (r *Repo) Dir() string { return r.state.Dir() }

// CloneURL is the repository's address for git.
func (r *Repo) CloneURL() string { return r.state.CloneURL() }

// Rename gives the repository another name. The old one redirects until a new repository takes it. Dir moves.
func (r *Repo) Rename(name string) error {
	defer r.lock()()
	changes := github.EditChange{Repo: &github.EditRepo{Name: &github.RepoName{From: new(r.state.Name)}}}
	if err := r.state.MoveTo(r.state.Owner + "/" + name); err != nil {
		return err
	}
	r.state.Emit("repository", r.state.Owner, state.Event{Action: "renamed", Changes: &state.Changes{EditChange: changes}})
	return nil
}

// Transfer is Rename to another account. The repository leaves its installation, if it has one, and joins that account's.
func (r *Repo) Transfer(owner string) error {
	defer r.lock()()
	changes := github.EditChange{Owner: &github.EditOwner{OwnerInfo: &github.OwnerInfo{User: r.state.Hub.UserJSON(r.state.Owner)}}}
	if _, _, err := r.state.Hub.SplitFreeName(owner + "/" + r.state.Name); err != nil {
		return err
	}
	installed := r.state.Installation != nil
	r.state.Uninstall()
	err := r.state.MoveTo(owner + "/" + r.state.Name)
	if installed {
		r.state.Install()
	}
	if err == nil {
		r.state.Emit("repository", r.state.Owner, state.Event{Action: "transferred", Changes: &state.Changes{EditChange: changes}})
	}
	return err
}

// GrantEveryone sets the role of all who have none of their own, as an organization's base permission does for its members.
func (r *Repo) GrantEveryone(role state.Role) {
	defer r.lock()()
	r.state.BaseRole = role
	r.state.Hub.Notify()
}

// Grant sets a person's role.
func (r *Repo) Grant(login string, role state.Role) {
	defer r.lock()()
	r.state.Roles[r.state.Hub.Account(login)] = role
	r.state.Hub.Notify()
}

// SetAssociation sets the author_association that a person is shown with, whatever their role.
func (r *Repo) SetAssociation(login, association string) {
	defer r.lock()()
	r.state.Associations[r.state.Hub.Account(login)] = association
}
