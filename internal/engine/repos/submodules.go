package repos

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"wbbot/internal/engine/gitproxy"
)

// submodulesOf returns the [gitproxy.Source.Submodule] of parent, which is the repository of a run or a submodule of it.
func (r Repositories) submodulesOf(ofRun, parent string) func(context.Context, string) (gitproxy.Source, error) {
	return func(ctx context.Context, address string) (source gitproxy.Source, err error) {
		name, err := repositoryAt(address, parent, r.GitHub.WebURL())
		if err != nil {
			return source, err
		}
		if strings.EqualFold(name, ofRun) || r.AllowsSubmodule != nil && r.AllowsSubmodule(ofRun, name) {
			source, err = r.Source(ctx, name)
		} else { // with no token, so that only a public one can be read
			source.URL = r.GitHub.CloneURL(name)
			source.Advice = fmt.Sprintf("%s is not public, and WBBOT_SUBMODULES does not have %s=%[1]s", name, ofRun)
		}
		source.Submodule = r.submodulesOf(ofRun, name)
		return source, err
	}
}

var ownerAndName = regexp.MustCompile(`^\w[\w.-]*/[\w.-]*[\w-][\w.-]*$`)

// repositoryAt returns the owner/name that an address in parent's .gitmodules has on the GitHub at webURL.
// Its errors do not repeat the address, which may hold a password.
func repositoryAt(address, parent, webURL string) (string, error) {
	github, err := url.Parse(webURL)
	if err != nil {
		return "", err
	}
	var name string
	if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
		name = path.Join(parent, address)
	} else if endpoint, err := transport.NewEndpoint(address); err == nil && isOn(endpoint, github) {
		name = endpoint.Path
	} else {
		return "", fmt.Errorf("its URL is not on %s", github.Host)
	}
	if name = strings.TrimSuffix(strings.Trim(name, "/"), ".git"); !ownerAndName.MatchString(name) {
		return "", errors.New("its URL does not end in owner/name")
	}
	return name, nil
}

// isOn ignores the port, which differs from one protocol to the next.
func isOn(endpoint *transport.Endpoint, github *url.URL) bool {
	host := strings.ToLower(endpoint.Host)
	for _, prefix := range []string{"", "www.", "ssh."} {
		if host == prefix+strings.ToLower(github.Hostname()) {
			return true
		}
	}
	return false
}
