package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"wbbot/internal/github/ghapp"
)

const (
	attemptLength = 10 * time.Minute
	// Each attempt has a cookie of its own, so that two tabs can sign in at once.
	maxAttempts     = 10
	maxReturnBytes  = 1000
	exchangeTimeout = 10 * time.Second
)

// ErrNoClient means that nobody can sign in.
var ErrNoClient = errors.New("the App's client ID and secret are not set")

// Failure is why a sign-in did not succeed.
type Failure struct {
	Cause    string // a sentence for the person, and for the log
	Status   int
	ReturnTo string // the path that they were after
}

func (f *Failure) Error() string { return f.Cause }

func (a *Authenticator) oauth(ctx context.Context) (*oauth2.Config, error) {
	app, err := a.github.Identity(ctx)
	if err == nil && app.ClientID == "" {
		err = ErrNoClient
	}
	return &oauth2.Config{
		ClientID: app.ClientID, ClientSecret: string(app.ClientSecret), RedirectURL: a.publicURL + CallbackPath,
		Endpoint: oauth2.Endpoint{
			AuthURL: a.github.WebURL() + "/login/oauth/authorize", TokenURL: a.github.WebURL() + "/login/oauth/access_token",
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}, err
}

// attempt is OAuth's state. It holds the path to return to, so that a retry still finds it when the cookie is gone.
type attempt struct{ id, returnTo string }

func (at attempt) state() string {
	return at.id + "." + base64.RawURLEncoding.EncodeToString([]byte(at.returnTo))
}

func parseAttempt(state string) attempt {
	id, encoded, _ := strings.Cut(state, ".")
	returnTo, _ := base64.RawURLEncoding.DecodeString(encoded)
	return attempt{id, "/" + strings.TrimLeft(string(returnTo), "/")}
}

// Begin returns the GitHub URL that starts a sign-in, which ends at the path returnTo. The attempt's secret is kept in
// a cookie, so that anonymous visitors cause no database writes.
func (a *Authenticator) Begin(w http.ResponseWriter, r *http.Request, returnTo string) (string, error) {
	client, err := a.oauth(r.Context())
	if err != nil {
		return "", err
	}
	prefix := a.cookieName("signin-")
	open := slices.DeleteFunc(r.Cookies(), func(c *http.Cookie) bool { return !strings.HasPrefix(c.Name, prefix) })
	for _, oldest := range open[:max(0, len(open)+1-maxAttempts)] { // browsers list the oldest first
		a.setCookie(w, oldest.Name, "", -time.Second)
	}
	at, verifier := attempt{id: rand.Text()}, oauth2.GenerateVerifier()
	if len(returnTo) <= maxReturnBytes {
		at.returnTo = returnTo
	}
	a.setCookie(w, prefix+at.id, verifier, attemptLength)
	return client.AuthCodeURL(at.state(), oauth2.S256ChallengeOption(verifier)), nil
}

func (a *Authenticator) setCookie(w http.ResponseWriter, name, value string, validFor time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(validFor.Seconds()),
		HttpOnly: true, Secure: a.secure(), SameSite: http.SameSiteLaxMode,
	})
}

const staleAttempt = "This sign-in was not started here, or took too long."

// Finish takes GitHub's answer, and returns the address to go on to. What a retry may mend is a [*Failure].
func (a *Authenticator) Finish(w http.ResponseWriter, r *http.Request) (string, error) {
	query := r.URL.Query()
	at := parseAttempt(query.Get("state"))
	cookie, err := r.Cookie(a.cookieName("signin-") + at.id)
	switch {
	case err != nil && a.sessions.Exists(r.Context(), sessionKey): // a reload, or the back button
		return a.publicURL + at.returnTo, nil
	case err != nil:
		return "", &Failure{staleAttempt, http.StatusBadRequest, at.returnTo}
	}
	a.setCookie(w, cookie.Name, "", -time.Second)
	if refusal := query.Get("error"); refusal != "" {
		return "", at.refused(refusal)
	}
	client, err := a.oauth(r.Context())
	if err != nil {
		return "", err
	}
	viewer, err := a.exchange(r.Context(), client, query.Get("code"), cookie.Value)
	if err != nil {
		return "", at.failed(err)
	}
	if err := a.sessions.RenewToken(r.Context()); err != nil {
		return "", err
	}
	a.sessions.Put(r.Context(), sessionKey, viewer)
	return a.publicURL + at.returnTo, nil
}

func (a *Authenticator) exchange(ctx context.Context, client *oauth2.Config, code, verifier string) (viewer Viewer, err error) {
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return viewer, err
	}
	viewer.Token = token.AccessToken
	viewer.Login, err = a.github.Person(viewer.Token).Login(ctx)
	return viewer, err
}

// refusals words the error codes of GitHub's OAuth flow.
var refusals = map[string]Failure{
	"access_denied":         {Cause: "You declined the sign-in at GitHub.", Status: http.StatusForbidden},
	"bad_verification_code": {Cause: staleAttempt, Status: http.StatusBadRequest},
	"incorrect_client_credentials": {
		Cause:  "GitHub does not accept the App's client secret. Whoever runs the server needs to make a new one in the App's settings, and set it as WBBOT_GITHUB_CLIENT_SECRET.",
		Status: http.StatusBadGateway,
	},
	"redirect_uri_mismatch": {
		Cause:  "The App's callback URL on GitHub is not this server's. Whoever runs the server needs to set it to WBBOT_PUBLIC_URL and " + CallbackPath + ".",
		Status: http.StatusBadGateway,
	},
}

func (at attempt) refused(code string) *Failure {
	known := refusals[code]
	return &Failure{cmp.Or(known.Cause, fmt.Sprintf("GitHub refused it with %.80q.", code)), cmp.Or(known.Status, http.StatusBadGateway), at.returnTo}
}

// failed words an error without the request's address or the reply's body, which may hold a secret.
func (at attempt) failed(err error) *Failure {
	switch reply, replied := errors.AsType[*oauth2.RetrieveError](err); {
	case replied && reply.ErrorCode != "":
		return at.refused(reply.ErrorCode)
	case replied:
		return &Failure{"GitHub answered " + reply.Response.Status + ".", http.StatusBadGateway, at.returnTo}
	case errors.Is(err, context.DeadlineExceeded):
		return &Failure{"GitHub did not answer in time.", http.StatusGatewayTimeout, at.returnTo}
	default:
		return &Failure{"The request to GitHub failed: " + ghapp.Message(err) + ".", http.StatusBadGateway, at.returnTo}
	}
}
