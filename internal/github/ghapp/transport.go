package ghapp

import (
	"context"
	"net/http"
	"strings"
	"sync"

	"github.com/bradleyfalzon/ghinstallation/v2"
)

// installation signs requests, to the API and to git, with one installation's token.
type installation struct {
	app  *App
	id   int64
	next *limits

	mu     sync.Mutex
	tokens *ghinstallation.Transport
}

func (a *App) installation(id int64) *installation {
	known, _ := a.installations.LoadOrStore(id, &installation{app: a, id: id, next: &limits{next: a.wire, now: a.now}})
	return known.(*installation)
}

// source returns the token cache, after replacing it if it is the stale one. The cache does not notice a 401 by
// itself.
func (in *installation) source(ctx context.Context, stale *ghinstallation.Transport) (*ghinstallation.Transport, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.tokens == stale {
		signer, err := in.app.signer(ctx)
		if err != nil {
			return nil, err
		}
		in.tokens = ghinstallation.NewFromAppsTransport(signer, in.id)
	}
	return in.tokens, nil
}

func (in *installation) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host != in.app.api.Host && request.URL.Host != in.app.web.Host {
		return in.app.wire.RoundTrip(request)
	}
	response, used, err := in.send(request, nil)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	again := request.Clone(request.Context())
	if request.Body != nil && request.Body != http.NoBody {
		if request.GetBody == nil { // it cannot be sent again, but the next one will have a new token
			_, _ = in.source(request.Context(), used)
			return response, nil
		}
		if again.Body, err = request.GetBody(); err != nil {
			return response, nil //nolint:nilerr // the 401 says more
		}
	}
	response.Body.Close()
	response, _, err = in.send(again, used)
	return response, err
}

func (in *installation) send(request *http.Request, stale *ghinstallation.Transport) (*http.Response, *ghinstallation.Transport, error) {
	tokens, err := in.source(request.Context(), stale)
	if err != nil {
		return nil, nil, err
	}
	token, err := tokens.Token(request.Context())
	if err != nil {
		return nil, nil, tokenError(err)
	}
	signed := request.Clone(request.Context())
	if in.app.isAPI(request) {
		signed.Header.Set("Authorization", "Bearer "+token)
	} else {
		signed.SetBasicAuth(GitUser, token)
	}
	response, err := in.next.RoundTrip(signed)
	return response, tokens, err
}

// GitUser goes with a token when git asks for a password.
const GitUser = "x-access-token"

func (a *App) isAPI(request *http.Request) bool {
	address := request.URL.Scheme + "://" + request.URL.Host + request.URL.Path
	return strings.HasPrefix(address, a.api.String()) || address == a.graphQLURL()
}

// graphQLURL is beside Enterprise Server's /api/v3, and under any other root.
func (a *App) graphQLURL() string {
	if host, isServer := strings.CutSuffix(a.api.String(), "/api/v3/"); isServer {
		return host + "/api/graphql"
	}
	return a.api.String() + "graphql"
}
