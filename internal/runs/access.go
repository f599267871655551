package runs

import (
	"context"

	"wbbot/config"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/repoconfig"
)

// Access is someone's role in a repository, and the config that says which role may command the bot.
type Access struct {
	Role   config.Role
	Config repoconfig.Config // for someone who cannot write, it has only Who
}

// Allowed reports whether the person is in the repository's `who`.
func (a Access) Allowed() bool { return a.Role.AtLeast(a.Config.Who) }

// Access asks GitHub for both, and remembers neither.
func (s *Service) Access(ctx context.Context, repo ghapp.Repo, login string) (a Access, err error) {
	if a.Role, err = repo.Role(ctx, login); err != nil {
		return a, err
	}
	if a.Config.Who = config.Write; a.Role.AtLeast(config.Write) { // load the config only for writers, which saves an API call per outsider
		a.Config, err = s.Configs.Load(ctx, repo)
	}
	return a, err
}
