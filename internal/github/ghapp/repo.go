package ghapp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v62/github"

	"wbbot/config"
	"wbbot/internal/github/ghref"
	"wbbot/internal/gitops"
)

// Repo makes calls on one repository.
type Repo struct {
	ghref.Repo
	app *App
}

// Repo acts on a repository as its installation.
func (a *App) Repo(repo ghref.Repo) Repo { return Repo{repo, a} }

func (r Repo) client() *github.Client { return r.app.client(r.app.installation(r.InstallationID)) }

func (r Repo) path(rest string) string { return "repos/" + r.FullName() + rest }

// CloneURL is the address of owner/name for git.
func (a *App) CloneURL(fullName string) string { return a.WebURL() + "/" + fullName + ".git" }

// Git reaches the repository with git's protocol.
func (r Repo) Git() gitops.Remote {
	return gitops.Remote{URL: r.app.CloneURL(r.FullName()), Client: &http.Client{Transport: r.app.installation(r.InstallationID)}}
}

// Current returns the repository under the name that it has now, and its default branch.
func (r Repo) Current(ctx context.Context) (current Repo, defaultBranch string, err error) {
	found, err := get[repoJSON](ctx, r.client(), r.path(""))
	if err != nil {
		return r, "", err
	}
	if r.ID != 0 && found.ID != r.ID {
		return r, "", fmt.Errorf("%s is now another repository: %w", r.FullName(), ErrNotInstalled)
	}
	r.ID, r.Owner, r.Name = found.ID, found.Owner.Login, found.Name
	return r, found.DefaultBranch, nil
}

// About asks what the repository of this name is now.
func (r Repo) About(ctx context.Context) (Installed, error) {
	found, err := get[repoJSON](ctx, r.client(), r.path(""))
	return found.installed(r.InstallationID), err
}

// Role asks what a person may do in the repository right now.
func (r Repo) Role(ctx context.Context, login string) (config.Role, error) {
	grant, err := get[struct {
		Permission config.Role `json:"permission"`
		RoleName   config.Role `json:"role_name"`
	}](ctx, r.client(), r.path("/collaborators/"+url.PathEscape(login)+"/permission"))
	switch {
	case IsGone(err):
		return "none", nil
	case grant.Permission == config.Write && grant.RoleName == config.Maintain: // other names are custom roles
		return config.Maintain, err
	default:
		return grant.Permission, err
	}
}

// File is an entry of a folder.
type File struct {
	Path, SHA string
	Size      int
	IsFolder  bool
}

// Folder lists the files in a folder at a commit, or on the default branch if ref is empty.
func (r Repo) Folder(ctx context.Context, path, ref string) ([]File, error) {
	_, entries, _, err := r.client().Repositories.GetContents(ctx, r.Owner, r.Name, path, &github.RepositoryContentGetOptions{Ref: ref})
	if IsGone(err) {
		return nil, nil
	}
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i] = File{entry.GetPath(), entry.GetSHA(), entry.GetSize(), entry.GetType() == "dir"}
	}
	return files, err
}

// Read returns a file of up to 1 MB, and its blob's ID.
func (r Repo) Read(ctx context.Context, path, ref string) (content []byte, sha string, err error) {
	file, _, _, err := r.client().Repositories.GetContents(ctx, r.Owner, r.Name, path, &github.RepositoryContentGetOptions{Ref: ref})
	if err != nil || file == nil {
		return nil, "", err
	}
	text, err := file.GetContent()
	return []byte(text), file.GetSHA(), err
}

// Tip returns the commit of a full ref name, or "" if there is no such ref.
func (r Repo) Tip(ctx context.Context, ref string) (string, error) {
	found, _, err := r.client().Git.GetRef(ctx, r.Owner, r.Name, ref)
	if IsGone(err) {
		return "", nil
	}
	return found.GetObject().GetSHA(), err
}

// BranchTip is [Repo.Tip] for a branch.
func (r Repo) BranchTip(ctx context.Context, branch string) (string, error) {
	return r.Tip(ctx, "refs/heads/"+branch)
}

// ErrUnknownRef means that a name stands for no commit.
var ErrUnknownRef = errors.New("no such branch, tag or commit")

// Resolve returns the commit that a branch, a tag or a short ID stands for.
func (r Repo) Resolve(ctx context.Context, ref string) (string, error) {
	if strings.Contains(ref, "..") { // invalid in a ref name, and a path traversal in the URL
		return "", ErrUnknownRef
	}
	sha, _, err := r.client().Repositories.GetCommitSHA1(ctx, r.Owner, r.Name, ref, "")
	if IsGone(err) || IsInvalid(err) {
		return "", ErrUnknownRef
	}
	return sha, err
}

// Contains reports whether commit is tip or in its history.
func (r Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if tip == commit || tip == "" {
		return tip != "", nil
	}
	comparison, err := r.compare(ctx, tip, commit, 1)
	if IsGone(err) {
		return false, nil
	}
	return comparison.MergeBase == commit, err
}

// Owns reports whether a commit is in the history of one of the named branches, or is the tip of another.
// Looking the commit up is not enough, since GitHub also finds the commits of forks.
func (r Repo) Owns(ctx context.Context, commit string, named ...string) (bool, error) {
	for _, branch := range named {
		tip, err := r.BranchTip(ctx, branch)
		if err != nil {
			return false, err
		}
		if owned, err := r.Contains(ctx, tip, commit); owned || err != nil {
			return owned, err
		}
	}
	branches, _, err := r.client().Repositories.ListBranchesHeadCommit(ctx, r.Owner, r.Name, commit)
	return len(branches) > 0, err
}

// MayChangeWorkflows reports whether the installation has the Workflows permission.
func (r Repo) MayChangeWorkflows(ctx context.Context) (bool, error) {
	in, err := r.app.InstallationOn(ctx, r.Owner, r.Name)
	may := in.Access["workflows"] == "write"
	if may { // a token from before it was granted would lack it
		r.app.installations.Delete(r.InstallationID)
	}
	return may, err
}

// BotLogin is the account that the App writes as.
func (r Repo) BotLogin(ctx context.Context) (string, error) {
	identity, err := r.app.identified(ctx)
	return identity.Login(), err
}
