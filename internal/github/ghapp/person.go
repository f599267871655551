package ghapp

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/go-github/v62/github"
	"golang.org/x/oauth2"

	"wbbot/internal/github/ghref"
)

// ErrSignedOut means that a person's token has expired or was revoked.
var ErrSignedOut = errors.New("the sign-in has ended")

// Person makes calls as someone who signed in through the App. GitHub shows
// such a token only what both the person and the App may see.
type Person struct{ client *github.Client }

// Person acts with a token from signing in.
func (a *App) Person(token string) Person {
	return Person{a.client(&oauth2.Transport{Base: &limits{next: a.wire, now: a.now}, Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})})}
}

func asPerson(err error) error {
	if statusOf(err) == http.StatusUnauthorized {
		return ErrSignedOut
	}
	return err
}

// Login is the person's name.
func (p Person) Login(ctx context.Context) (string, error) {
	user, err := get[Account](ctx, p.client, "user")
	return user.Login, asPerson(err)
}

// RepoIDs lists the App's repositories to which the person was given access.
func (p Person) RepoIDs(ctx context.Context) (ids []int64, err error) {
	installations, err := list(ctx, p.client, "user/installations", everyPage, installationPage.items)
	for _, installation := range installations {
		repos, err := list(ctx, p.client, fmt.Sprintf("user/installations/%d/repositories", installation.ID), everyPage, repoPage.items)
		if err != nil && !IsRefusal(err) && !errors.Is(err, ErrAddressRefused) { // one closed installation hides no other
			return nil, asPerson(err)
		}
		for _, repo := range repos {
			ids = append(ids, repo.ID)
		}
	}
	return ids, asPerson(err)
}

// CanRead also covers repositories that anyone can read, which [Person.RepoIDs] leaves out.
func (p Person) CanRead(ctx context.Context, repo ghref.Repo) (bool, error) {
	found, err := get[repoJSON](ctx, p.client, "repos/"+repo.FullName())
	if IsRefusal(err) {
		return false, nil
	}
	return err == nil && found.ID == repo.ID, asPerson(err)
}
