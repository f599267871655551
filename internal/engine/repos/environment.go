package repos

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"wbbot/config"
	"wbbot/internal/engine/publish"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

// Environment reads what the config on a repository's default branch asks for its runs. While that config is
// not valid, the last valid one counts. A repository that the App does not serve has none: anyone may have written it.
func (r Repositories) Environment(ctx context.Context, fullName string) (workerapi.Environment, error) {
	if dir, local := r.Local[strings.ToLower(fullName)]; local {
		loaded, err := configInFolder(ctx, dir)
		if err != nil && ctx.Err() == nil {
			err = refuse("cannot read the folder of %s: check WBBOT_LOCAL_REPOS", fullName)
		}
		return EnvironmentOf(hashedOwner("folder", dir), loaded), err
	}
	environment, err := r.environmentOnGitHub(ctx, fullName)
	switch {
	case errors.Is(err, publish.ErrReadOnly):
		return workerapi.Environment{Owner: hashedOwner("public", strings.ToLower(fullName))}, nil
	case ghapp.IsRefusal(err):
		return environment, refuse("cannot read the config of %s: %s", fullName, ghapp.Message(err))
	default:
		return environment, err
	}
}

func (r Repositories) environmentOnGitHub(ctx context.Context, fullName string) (none workerapi.Environment, err error) {
	repo, err := r.installed(ctx, fullName)
	if err != nil {
		return none, err
	}
	if repo, _, err = repo.Current(ctx); err != nil {
		return none, err
	}
	loaded, err := r.Configs.Load(ctx, repo)
	if err != nil {
		return none, err
	}
	// GitHub redirects a former name, and secrets are granted by name. They must not follow a repository to its new owner.
	if len(loaded.Environment.Secrets) > 0 && !strings.EqualFold(repo.FullName(), fullName) {
		return none, refuse("%s has been renamed, and its environment needs secrets: start the run under its new name", fullName)
	}
	return EnvironmentOf(workerapi.GitHubOwner(repo.ID), loaded.Repo), nil
}

// EnvironmentOf puts a config's environment and its verify commands as a worker takes them.
func EnvironmentOf(owner string, repo config.Repo) workerapi.Environment {
	e := repo.Environment
	return workerapi.Environment{
		Owner: owner, Image: workerapi.Image{Reference: e.Image.Reference, Build: e.Image.Build, Context: e.Image.Context},
		Vars: e.Vars, Secrets: e.Secrets, Setup: e.Setup, KeyFiles: e.KeyFiles, Start: e.Start, Verify: repo.Verify,
	}
}

// hashedOwner names a repository that has no ID. Like an ID, it is safe as a file's name.
func hashedOwner(kind, name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", kind, sum[:16])
}

func refuse(format string, args ...any) error {
	return &workbenches.APIError{Status: http.StatusConflict, Code: workbenches.CodeCannotRun, Message: fmt.Sprintf(format, args...)}
}
