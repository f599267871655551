package rest

import (
	"net/http"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub/apps"
	"wbbot/internal/localhub/endpoint"
	"wbbot/internal/localhub/state"
)

func getApp(c *endpoint.Call) endpoint.Reply { return endpoint.OK(c.Hub.AppJSON()) }

func listInstallations(c *endpoint.Call) endpoint.Reply {
	return endpoint.Paged(c, c.Hub.Installations, c.Hub.InstallationJSON)
}

func listInstallationRequests(c *endpoint.Call) endpoint.Reply {
	return endpoint.Paged(c, c.Hub.Requests, func(r *state.InstallationRequest) *github.InstallationRequest {
		account := c.Hub.UserJSON(r.Owner)
		return &github.InstallationRequest{ID: new(r.ID), Account: account, Requester: account, CreatedAt: state.Timestamp(r.CreatedAt)}
	})
}

func getRepoInstallation(c *endpoint.Call) endpoint.Reply {
	repo := c.Hub.FindRepo(c.PathValue("owner"), c.PathValue("repo"))
	if repo == nil || repo.Installation == nil {
		return endpoint.NotFound()
	}
	return endpoint.OK(c.Hub.InstallationJSON(repo.Installation))
}

func listInstalledRepos(c *endpoint.Call) endpoint.Reply {
	return repoListReply(c, state.Where(c.Hub.Repos, c.Token.Covers))
}

func repoListReply(c *endpoint.Call, repos []*state.Repo) endpoint.Reply {
	views, links := endpoint.Page(c, repos, func(r *state.Repo) *state.RepoJSON { return repoJSON(c, r) })
	return endpoint.OK(struct {
		Total        int               `json:"total_count"`
		Repositories []*state.RepoJSON `json:"repositories"`
	}{len(repos), views}).WithLinks(links)
}

// repoJSON adds, for a person's token, what that person may do.
func repoJSON(c *endpoint.Call, r *state.Repo) *state.RepoJSON {
	view := r.JSON()
	if c.Token != nil && c.Token.User != "" {
		view.Permissions = permissions(r.Role(c.Token.User))
	}
	return view
}

func getRepo(c *endpoint.Call) endpoint.Reply { return endpoint.OK(repoJSON(c, c.Repo)) }

func createToken(c *endpoint.Call) endpoint.Reply {
	in := c.Hub.InstallationByID(c.Number("id"))
	if in == nil {
		return endpoint.NotFound()
	}
	if !in.SuspendedAt.IsZero() {
		return endpoint.Problem(http.StatusForbidden, "This installation has been suspended")
	}
	var input struct {
		Names       []string    `json:"repositories"`
		IDs         []int64     `json:"repository_ids"`
		Permissions apps.Grants `json:"permissions"`
	}
	if !c.Decode(&input) {
		return endpoint.BadJSON()
	}
	var only []*state.Repo
	for _, name := range input.Names {
		only = append(only, c.Hub.FindRepo(in.Owner, name))
	}
	for _, id := range input.IDs {
		only = append(only, c.Hub.RepoByID(id))
	}
	var views []*github.Repository
	for _, repo := range only {
		if repo == nil || repo.Installation != in {
			return endpoint.Problem(http.StatusUnprocessableEntity,
				"There is at least one repository that does not exist or is not accessible to the parent installation.")
		}
		views = append(views, repo.JSON().Repository)
	}
	granted := c.Hub.Settings.Grants
	if len(input.Permissions) > 0 {
		granted = apps.Grants{apps.Metadata: apps.Read}
	}
	for p, a := range input.Permissions {
		if a != apps.Read && a != apps.Write || !c.Hub.Settings.Grants.Allow(p, a) {
			return endpoint.Problem(http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
		}
		granted[p] = a
	}
	t := c.Hub.IssueToken(in, only, granted)
	return endpoint.Created(github.InstallationToken{
		Token: new(t.Secret), ExpiresAt: state.Timestamp(t.ExpiresAt), Permissions: granted.JSON(), Repositories: views,
	})
}

func revokeToken(c *endpoint.Call) endpoint.Reply {
	delete(c.Hub.Tokens, c.Token.Secret)
	return endpoint.NoContent()
}
