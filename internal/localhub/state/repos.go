package state

import (
	"cmp"
	"os"
	"sync/atomic"
	"time"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/gitcli"
)

// DefaultBranch is every repository's default branch.
const DefaultBranch = "main"

// Repo is a repository. Its commits are on disk, in Dir.
type Repo struct {
	Hub             *Hub
	ID              int64
	Owner, Name     string
	fullName        atomic.Pointer[string] // for the methods that take no lock
	formerNames     []string
	parent          *Repo
	Installation    *Installation
	Public          bool
	Deleted         bool
	createdAt       time.Time
	pushedAt        time.Time
	Tips            map[string]string // the SHA of each branch
	Protected       map[string]bool
	NeedsSignatures map[string]bool // by branch, or AllBranches
	Signed          map[string]bool // by commit
	Checks          []*Check
	Statuses        []*Status
	Roles           map[*Account]Role
	BaseRole        Role // of everyone who is not in Roles
	Associations    map[*Account]string
	Threads         []*Thread
	Properties      map[string][]string // its organization's custom properties, of the multi-select kind
}

// AddRepo makes a repository and lets fill write its first commits. The App is installed on it unless it is a fork of parent.
func (h *Hub) AddRepo(fullName string, parent *Repo, fill func(*Repo) error) (*Repo, error) {
	owner, name, err := h.SplitFreeName(fullName)
	if err != nil {
		return nil, err
	}
	r := &Repo{
		Hub: h, ID: h.NextID(), Owner: owner, Name: name, parent: parent,
		NeedsSignatures: map[string]bool{}, Signed: map[string]bool{},
		createdAt: h.Now(), pushedAt: h.Now(),
		Protected: map[string]bool{}, Roles: map[*Account]Role{}, Associations: map[*Account]string{},
	}
	r.fullName.Store(&fullName)
	if err := r.initialize(fill); err != nil {
		_ = os.RemoveAll(r.Dir())
		return nil, err
	}
	h.Repos = append(h.Repos, r)
	if parent == nil {
		r.Install()
	}
	return r, nil
}

func (r *Repo) initialize(fill func(*Repo) error) (err error) {
	if err := os.MkdirAll(r.Dir(), 0o700); err != nil {
		return err
	}
	if _, err := r.Git().Run("init", "--bare", "--template=", "--initial-branch="+DefaultBranch); err != nil {
		return err
	}
	if err := fill(r); err != nil {
		return err
	}
	r.Tips, err = r.Git().ReadTips()
	return err
}

// FullName is "owner/name".
func (r *Repo) FullName() string { return *r.fullName.Load() }

// Dir is the bare repository on disk.
func (r *Repo) Dir() string { return r.Hub.repoDir(r.FullName()) }

// CloneURL is the repository's address for git.
func (r *Repo) CloneURL() string { return r.HTMLURL() + ".git" }

// HTMLURL is the address that a person would open.
func (r *Repo) HTMLURL() string { return r.Hub.URL + "/" + r.FullName() }

// APIURL is the repository's address in the REST API.
func (r *Repo) APIURL() string { return r.Hub.APIURL() + "/repos/" + r.FullName() }

// RepoJSON is a repository. Unlike go-github's type, it takes custom properties that are lists.
type RepoJSON struct {
	*github.Repository
	Properties map[string][]string `json:"custom_properties,omitempty"`
}

// JSON is the repository as the API and events show it.
func (r *Repo) JSON() *RepoJSON {
	return &RepoJSON{Properties: r.Properties, Repository: &github.Repository{
		ID:            new(r.ID),
		Name:          new(r.Name),
		FullName:      new(r.FullName()),
		Owner:         r.Hub.UserJSON(r.Owner),
		Private:       new(!r.Public),
		Fork:          new(r.parent != nil),
		DefaultBranch: new(DefaultBranch),
		URL:           new(r.APIURL()),
		HTMLURL:       new(r.HTMLURL()),
		CloneURL:      new(r.CloneURL()),
		CreatedAt:     Timestamp(r.createdAt),
		UpdatedAt:     Timestamp(r.pushedAt),
		PushedAt:      Timestamp(r.pushedAt),
	}}
}

// BriefJSON is the repository as the events of an installation list it.
func (r *Repo) BriefJSON() *github.Repository {
	return &github.Repository{ID: new(r.ID), Name: new(r.Name), FullName: new(r.FullName()), Private: new(!r.Public)}
}

// Resolve turns a branch, or anything else that names a commit, into its SHA.
func (r *Repo) Resolve(rev string) (string, error) {
	if sha, found := r.Tips[rev]; found {
		return sha, nil
	}
	return r.Git().Resolve(rev)
}

// Git runs git in the repository.
func (r *Repo) Git() gitcli.Dir { return gitcli.Dir(r.Dir()) }

// Commit commits as the repository's owner. A new branch starts from the default one.
func (r *Repo) Commit(branch, message string, files gitcli.Files, removed []string) error {
	return r.Git().Commit(gitcli.NewCommit{
		Branch: branch, Parent: cmp.Or(r.Tips[branch], r.Tips[DefaultBranch]),
		Committer: r.Owner, When: r.Hub.Now(), Message: message, Files: files, Removed: removed,
	})
}

// Log lists the commits that the arguments of git log select, and marks those that the hub signed.
func (r *Repo) Log(revs ...string) ([]gitcli.Commit, error) {
	commits, err := r.Git().Log(revs...)
	for i, c := range commits {
		commits[i].Verified = r.Signed[c.SHA]
	}
	return commits, err
}
