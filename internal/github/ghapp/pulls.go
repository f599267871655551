package ghapp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"

	"github.com/google/go-github/v62/github"
)

// maxTemplateBytes is the size above which a template would leave a pull request's body too little room.
const maxTemplateBytes = 20_000

var templateName = regexp.MustCompile(`(?i)^pull_request_template(?:\.md|\.txt)?$`)

const templatesQuery = `query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { pullRequestTemplates { filename body } } }`

// PullTemplate returns the template that GitHub would fill a new pull request with, or "" if there is none.
func (r Repo) PullTemplate(ctx context.Context) (string, error) {
	data, err := query[struct {
		Repository struct {
			PullRequestTemplates []struct{ Filename, Body string }
		}
	}](ctx, r, templatesQuery, variables{Owner: r.Owner, Name: r.Name})
	if IsRefusal(err) { // a pull request without its template is better than none
		return "", nil
	}
	for _, template := range data.Repository.PullRequestTemplates {
		// The others are in a folder of templates, of which a person has to choose one.
		if templateName.MatchString(path.Base(template.Filename)) && len(template.Body) <= maxTemplateBytes {
			return template.Body, nil
		}
	}
	return "", err
}

// RewordOwnPull changes the body of a pull request that the App opened. It leaves anyone else's alone, and so one that GitHub
// will not let it change.
func (r Repo) RewordOwnPull(ctx context.Context, number int, reword func(body string) string) error {
	bot, err := r.BotLogin(ctx)
	if err != nil {
		return err
	}
	pull, err := r.Subject(ctx, number, true)
	if body := reword(pull.Body); err == nil && pull.Author == bot && body != pull.Body {
		_, _, err = call[struct{}](ctx, r.client(), http.MethodPatch, r.path(fmt.Sprint("/pulls/", number)), &github.PullRequest{Body: &body})
	}
	if IsRefusal(err) {
		return nil
	}
	return err
}

// UpdateBranch asks GitHub to merge a pull request's base into its head, if that is still at the given commit.
// GitHub does so a moment later, and refuses at once if there is a conflict.
func (r Repo) UpdateBranch(ctx context.Context, number int, head string) error {
	_, _, err := r.client().PullRequests.UpdateBranch(ctx, r.Owner, r.Name, number, &github.PullRequestBranchUpdateOptions{ExpectedHeadSHA: &head})
	if _, accepted := errors.AsType[*github.AcceptedError](err); accepted {
		return nil
	}
	return err
}

// Identity returns a person as a commit's trailers name them, with the address that GitHub links to their account.
func (r Repo) Identity(ctx context.Context, login string) (string, error) {
	user, err := get[struct {
		ID int64 `json:"id"`
	}](ctx, r.client(), "users/"+url.PathEscape(login))
	mailbox := fmt.Sprintf("%d+%s", user.ID, login)
	if IsRefusal(err) { // as for a managed user, whose profile is hidden
		mailbox, err = login, nil
	}
	return fmt.Sprintf("%s <%s@users.noreply.%s>", login, mailbox, r.app.web.Hostname()), err
}
