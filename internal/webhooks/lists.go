package webhooks

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"wbbot/config"
)

// A payload's lists are not decoded as plain slices, since millions of empty entries
// fit in one delivery, and each would become a struct.
const (
	mostCommitsListed = 20     // the lowest of GitHub's caps
	maxLabels         = 10_000 // GitHub allows 100
	maxCheckedPulls   = 1000
	maxRepositories   = 400_000 // more than GitHub's entries for them that fit in MaxBody
)

// commits is all that the bot needs to know of a push's commits.
type commits struct{ mayTouchConfig bool }

func (c *commits) UnmarshalJSON(text []byte) error {
	list := gjson.ParseBytes(text)
	if !list.IsArray() && list.Type != gjson.Null {
		return errors.New("commits is not a list")
	}
	seen := 0
	list.ForEach(func(_, commit gjson.Result) bool {
		seen++
		// A list as long as the cap may have been cut short.
		c.mayTouchConfig = seen >= mostCommitsListed ||
			namesConfig(commit.Get("added")) || namesConfig(commit.Get("modified")) || namesConfig(commit.Get("removed"))
		return !c.mayTouchConfig
	})
	return nil
}

func namesConfig(paths gjson.Result) (found bool) {
	paths.ForEach(func(_, path gjson.Result) bool {
		found = config.IsPath(path.Str)
		return !found
	})
	return found
}

type labels []label

func (l *labels) UnmarshalJSON(text []byte) (err error) {
	*l, err = decodeAtMost[label](maxLabels, "labels", text)
	return err
}

type repositories []struct{ ID int64 }

func (r *repositories) UnmarshalJSON(text []byte) (err error) {
	*r, err = decodeAtMost[struct{ ID int64 }](maxRepositories, "repositories", text)
	return err
}

type checkedPull struct {
	Number int
	Base   struct{ Repo struct{ ID int64 } }
}

type checkedPulls []checkedPull

func (c *checkedPulls) UnmarshalJSON(text []byte) (err error) {
	*c, err = decodeAtMost[checkedPull](maxCheckedPulls, "pull requests", text)
	return err
}

// decodeAtMost counts a list's entries before it makes room for them.
func decodeAtMost[Entry any](most int, what string, text []byte) ([]Entry, error) {
	count := 0
	gjson.ParseBytes(text).ForEach(func(_, _ gjson.Result) bool {
		count++
		return count <= most
	})
	if count > most {
		return nil, fmt.Errorf("it lists more than %d %s", most, what)
	}
	entries := make([]Entry, 0, count)
	err := json.Unmarshal(text, &entries)
	return entries, err
}
