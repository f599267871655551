package runs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"wbbot/config"
	"wbbot/internal/bot/ghqueue"
	"wbbot/internal/bot/render"
	"wbbot/internal/github/ghapp"
	"wbbot/internal/github/repoconfig"
	"wbbot/internal/github/repoworkbenches"
)

// maxCheckedWorkbenches bounds the requests that one push, which may be anyone's, can cause.
const maxCheckedWorkbenches = 10

// checkConfig gives a pull request's head a check, if it changes the config or one of the repository's own Workbenches.
func (t *step) checkConfig(ctx context.Context, pull *ghapp.Pull, changed []string) (err error) {
	changesConfig := slices.ContainsFunc(changed, func(path string) bool {
		return slices.Contains(config.Paths, path) || config.IsPath(path) && repoconfig.IsOrgRepo(t.repo.Repo)
	})
	names := repoworkbenches.Touched(changed)
	if !changesConfig && len(names) == 0 {
		return nil
	}
	checked := names[:min(len(names), maxCheckedWorkbenches)]
	proposal := render.ProposedConfig{Unchecked: len(names) - len(checked), NeedsEngine: len(names) > 0 && !t.Embedded}
	if changesConfig {
		if proposal.Problem, err = t.Configs.ProblemAt(ctx, t.repo, pull.HeadSHA); err != nil {
			return err
		}
	}
	mistakes, err := repoworkbenches.Folder{Repo: t.repo, Commit: pull.HeadSHA}.Check(ctx, checked)
	if err != nil {
		return err
	}
	proposal.WorkbenchMistakes = errors.Join(mistakes...)
	key, priority := fmt.Sprintf("config/%d/%s", t.repo.ID, pull.HeadSHA), ghqueue.Normal
	if pull.Fork {
		priority = ghqueue.Courtesy
	}
	t.writes = append(t.writes, ghqueue.Write{Key: key, Priority: priority, Check: new(render.ConfigCheck(key, pull.HeadSHA, proposal))})
	return nil
}
