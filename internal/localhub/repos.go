package localhub

import (
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/go-github/v62/github"
)

// DefaultBranch is every repository's default branch.
const DefaultBranch = "main"

// Repo is a repository on the hub. It starts private.
type Repo struct {
	hub             *Hub
	id              int64
	owner, name     string
	fullName        atomic.Pointer[string] // for the methods that take no lock
	formerNames     []string
	parent          *Repo
	installation    *installation
	public          bool
	deleted         bool
	createdAt       time.Time
	pushedAt        time.Time
	tips            map[string]string // by branch
	protected       map[string]bool
	needsSignatures map[string]bool // by branch, or AllBranches
	signed          map[string]bool // by commit
	checks          []*Check
	roles           map[*account]Role
	associations    map[*account]string
	threads         []*Thread
}

// CreateRepo makes "owner/name" with one commit that holds files, and installs the App on it.
func (h *Hub) CreateRepo(fullName string, files Files) (*Repo, error) {
	defer h.lock()()
	return h.addRepo(fullName, nil, func(r *Repo) error {
		return r.commit(DefaultBranch, "Initial commit", files, nil)
	})
}

// ImportRepo makes "owner/name" with its default branch at rev of the checkout in dir,
// and installs the App on it. Commits keep their IDs, and dir is only read.
func (h *Hub) ImportRepo(fullName, dir, rev string) (*Repo, error) {
	defer h.lock()()
	return h.addRepo(fullName, nil, func(r *Repo) error { return r.importBranch(DefaultBranch, dir, rev) })
}

// Fork copies the repository to another owner, without the App.
func (r *Repo) Fork(owner string) (*Repo, error) {
	defer r.hub.lock()()
	return r.hub.addRepo(owner+"/"+r.name, r, func(fork *Repo) error {
		fork.public = r.public
		return fork.fetch(r.Dir(), heads+"*:"+heads+"*")
	})
}

func (h *Hub) addRepo(fullName string, parent *Repo, fill func(*Repo) error) (*Repo, error) {
	owner, name, err := h.splitFreeName(fullName)
	if err != nil {
		return nil, err
	}
	r := &Repo{
		hub: h, id: h.nextID(), owner: owner, name: name, parent: parent,
		needsSignatures: map[string]bool{}, signed: map[string]bool{},
		createdAt: h.now(), pushedAt: h.now(),
		protected: map[string]bool{}, roles: map[*account]Role{}, associations: map[*account]string{},
	}
	r.fullName.Store(&fullName)
	if err := r.initialize(fill); err != nil {
		_ = os.RemoveAll(r.Dir())
		return nil, err
	}
	h.repos = append(h.repos, r)
	if parent == nil {
		r.install()
	}
	return r, nil
}

func (r *Repo) initialize(fill func(*Repo) error) (err error) {
	if err := os.MkdirAll(r.Dir(), 0o700); err != nil {
		return err
	}
	if _, err := r.git("init", "--bare", "--template=", "--initial-branch="+DefaultBranch); err != nil {
		return err
	}
	if err := fill(r); err != nil {
		return err
	}
	r.tips, err = r.readTips()
	return err
}

// Delete removes the repository. Pull requests from it stay open, with a null head repository.
func (r *Repo) Delete() error {
	defer r.hub.lock()()
	r.deleted = true
	r.hub.repos = slices.DeleteFunc(r.hub.repos, func(other *Repo) bool { return other == r })
	r.hub.notify()
	return os.RemoveAll(r.Dir())
}

// SetPublic lets anyone read the repository, or stops that.
func (r *Repo) SetPublic(public bool) {
	defer r.hub.lock()()
	r.public = public
	r.hub.notify()
}

// ID is the repository's numeric ID.
func (r *Repo) ID() int64 { return r.id }

// FullName is "owner/name".
func (r *Repo) FullName() string { return *r.fullName.Load() }

// Dir is the bare repository on disk, for reading: the hub does not notice what others write there.
func (r *Repo) Dir() string { return r.hub.repoDir(r.FullName()) }

// CloneURL is the repository's address for git.
func (r *Repo) CloneURL() string { return r.htmlURL() + ".git" }

func (r *Repo) htmlURL() string { return r.hub.url + "/" + r.FullName() }
func (r *Repo) apiURL() string  { return r.hub.APIURL() + "/repos/" + r.FullName() }

func (r *Repo) json() *github.Repository {
	return &github.Repository{
		ID:            new(r.id),
		Name:          new(r.name),
		FullName:      new(r.FullName()),
		Owner:         r.hub.userJSON(r.owner),
		Private:       new(!r.public),
		Fork:          new(r.parent != nil),
		DefaultBranch: new(DefaultBranch),
		URL:           new(r.apiURL()),
		HTMLURL:       new(r.htmlURL()),
		CloneURL:      new(r.CloneURL()),
		CreatedAt:     stamp(r.createdAt),
		UpdatedAt:     stamp(r.pushedAt),
		PushedAt:      stamp(r.pushedAt),
	}
}

// repoJSON adds, for a person's token, what that person may do.
func (c *call) repoJSON(r *Repo) *github.Repository {
	view := r.json()
	if c.token != nil && c.token.user != "" {
		view.Permissions = r.role(c.token.user).permissions()
	}
	return view
}

func getRepo(c *call) reply { return ok(c.repoJSON(c.repo)) }
