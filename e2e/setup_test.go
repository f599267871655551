package e2e

import (
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/testenv/wbbottest"
)

var setupLink = regexp.MustCompile(`\S+/setup\?token=\w+`)

// createApp does what a browser would with the set-up link, on this release or an earlier one.
func createApp(t *testing.T, link, org string) {
	t.Helper()
	_, page := fetch(t, link+"&org="+org)
	if strings.Contains(page, `action="/setup/create"`) {
		_, page = fetch(t, strings.Replace(link, "/setup?", "/setup/create?", 1)+"&org="+org)
	}
	field := func(pattern string) string {
		return html.UnescapeString(regexp.MustCompile(pattern).FindStringSubmatch(page)[1])
	}
	response := must(http.PostForm(field(`action="([^"]+/apps/new[^"]+)"`), url.Values{"manifest": {field(`name="manifest" value="([^"]+)"`)}, "confirm": {"1"}}))
	defer response.Body.Close()
	holds(t, string(must(io.ReadAll(response.Body))), "The App is ready")
}

func TestResettingTheSetUpOfARunningServer(t *testing.T) {
	t.Parallel()
	hub := hubtest.New(t, hubtest.Options{})
	server := wbbottest.Start(t, "WBBOT_GITHUB_URL="+hub.URL(), "WBBOT_SLOTS=0")
	printed := setupLink.FindString(server.Output())
	second := setupLink.FindString(expect(t, server.Command("setup"), 0, server.URL+"/setup?token="))
	createApp(t, second, "") // for the wrong account
	expect(t, server.Command("setup"), 1, "wbbot setup --reset forgets it")

	link := setupLink.FindString(expect(t, server.Command("setup", "--reset"), 0, "Forgot the App wbbot of octocat", "still on GitHub"))
	for _, old := range []string{printed, second} {
		if status, _ := fetch(t, old); status != http.StatusForbidden {
			t.Errorf("an old link answers %d", status)
		}
	}
	createApp(t, link, "acme")
	pull := openPull(sampleRepo(hub, "acme/shipping", nil))
	pull.Comment(developer, "/wb help")
	await(t, pull, "**Aliases**")

	expect(t, wbbottest.Command(t, wbbottest.Env(t, wbbottest.AppEnv(hub)...), "setup", "--reset"), 1, "the App comes from WBBOT_GITHUB_APP_ID")
}
