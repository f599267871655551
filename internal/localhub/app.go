package localhub

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v62/github"
)

const (
	appID   = 4242
	appSlug = "wbbot"
	// BotLogin is the account that the App acts as.
	BotLogin = appSlug + "[bot]"

	maxJWTLifetime = 10 * time.Minute
)

// App holds the credentials of the hub's one GitHub App.
type App struct {
	ID            int64
	Slug, Owner   string
	PEM           []byte
	WebhookSecret string
	// ClientID and ClientSecret are for signing people in.
	ClientID, ClientSecret string

	publicKey *rsa.PublicKey
}

// appKey is shared by all hubs of a process, since making one is slow.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

func newApp() (App, error) {
	key, err := appKey()
	if err != nil {
		return App{}, err
	}
	return App{
		ID:            appID,
		Slug:          appSlug,
		Owner:         "acme",
		ClientID:      "Iv23" + rand.Text()[:16],
		ClientSecret:  rand.Text(),
		PEM:           pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
		WebhookSecret: rand.Text(),
		publicKey:     &key.PublicKey,
	}, nil
}

// App returns what a server needs to act as the App.
func (h *Hub) App() App {
	defer h.lock()()
	return h.app
}

// checkJWT goes by the real clock, as the libraries that sign these do.
func (a App) checkJWT(signed string) error {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(signed, &claims,
		func(*jwt.Token) (any, error) { return a.publicKey, nil }, jwt.WithValidMethods([]string{"RS256"}))
	switch {
	case err != nil:
		return err
	case claims.Issuer != strconv.FormatInt(a.ID, 10):
		return errors.New("'Issuer' claim ('iss') is not this App")
	case claims.ExpiresAt == nil:
		return errors.New("'Expiration time' claim ('exp') is missing")
	case time.Until(claims.ExpiresAt.Time) > maxJWTLifetime:
		return errors.New("'Expiration time' claim ('exp') is too far in the future")
	}
	return nil
}

func asApp(e endpoint) endpoint {
	return func(c *call) reply {
		signed := strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer ")
		if err := c.hub.app.checkJWT(signed); err != nil {
			return problem(http.StatusUnauthorized, "A JSON web token could not be decoded: "+err.Error())
		}
		return e(c)
	}
}

func (h *Hub) appJSON() *github.App {
	return &github.App{
		ID:          new(h.app.ID),
		Slug:        new(appSlug),
		Name:        new(h.settings.name),
		Owner:       h.userJSON(h.app.Owner),
		HTMLURL:     new(h.url + "/github-apps/" + appSlug),
		Permissions: h.settings.grants.json(),
		Events:      h.settings.events,
	}
}

func getApp(c *call) reply { return ok(c.hub.appJSON()) }
