package ghapp

import (
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// NeededAccess is the least that the App must be allowed. Workflows is optional.
var NeededAccess = Access{
	"metadata":      "read",  // who may command the bot
	"contents":      "write", // commits
	"pull_requests": "write",
	"issues":        "write",
	"checks":        "write",
	"actions":       "read", // the logs of failed jobs
}

// NeededEvents are those that the App must subscribe to. GitHub sends the ones about checks and installations unasked.
var NeededEvents = []string{"issue_comment", "issues", "pull_request", "pull_request_review", "pull_request_review_comment", "push"}

// OptionalEvents tell of renames and changes of visibility. Without them, those are learned from the next delivery or the daily sync.
var OptionalEvents = []string{"installation_target", "repository"}

// StatusAccess and StatusEvents let the bot see CI that reports commit statuses instead of checks. It works without them.
var (
	StatusAccess = Access{"statuses": "read"}
	StatusEvents = []string{"status"}
)

// Lacks lists the wanted permissions that a does not give, as "name: level".
func (a Access) Lacks(wanted Access) (lacking []string) {
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if needed := wanted[name]; a[name] != needed && a[name] != "write" {
			lacking = append(lacking, fmt.Sprintf("%s: %s", name, needed))
		}
	}
	return lacking
}

// CanCall guesses from an address alone whether GitHub could deliver to it. An Enterprise Server may well reach a
// private one.
func (a *App) CanCall(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := strings.ToLower(parsed.Hostname())
	ip, notIP := netip.ParseAddr(host)
	local := host == "localhost" || strings.HasSuffix(host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
	private := ip.IsPrivate() || ip.IsLinkLocalUnicast() || strings.HasSuffix(host, ".local") || strings.HasSuffix(host, ".internal") ||
		notIP != nil && !strings.Contains(host, ".")
	return !local && (!private || !a.settings.IsCloud())
}
