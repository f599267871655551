package localhub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v62/github"
)

// checkInput is the body that creates or updates a check. What it leaves out stays as it is.
type checkInput struct {
	Name, Status, Conclusion string
	HeadSHA                  string    `json:"head_sha"`
	ExternalID               string    `json:"external_id"`
	DetailsURL               string    `json:"details_url"`
	StartedAt                time.Time `json:"started_at"`
	CompletedAt              time.Time `json:"completed_at"`
	Output                   *checkOutput
	Actions                  []Action
}

type checkOutput struct {
	Title, Text string
	Summary     *string
	Annotations []Annotation
}

var conclusions = []string{"", "action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"}

// fault names the first of GitHub's rules that the input breaks, or is empty.
func (in checkInput) fault() string {
	switch {
	case !slices.Contains([]string{"", "queued", "in_progress", completed}, in.Status):
		return in.Status + " is not a status."
	case !slices.Contains(conclusions, in.Conclusion):
		return in.Conclusion + " is not a conclusion."
	case in.Conclusion == "" && (in.Status == completed || !in.CompletedAt.IsZero()):
		return `"conclusion" wasn't supplied.`
	case in.Output != nil && in.Output.Summary == nil:
		return `"summary" wasn't supplied.`
	}
	var faults []string
	atMost := func(limit int, what string, size int) {
		if size > limit {
			faults = append(faults, fmt.Sprintf("Only %d %s are allowed; %d were supplied.", limit, what, size))
		}
	}
	atMost(3, "actions", len(in.Actions))
	for _, a := range in.Actions {
		atMost(20, "characters of label", utf8.RuneCountInString(a.Label))
		atMost(20, "characters of identifier", utf8.RuneCountInString(a.Identifier))
		atMost(40, "characters of description", utf8.RuneCountInString(a.Description))
	}
	if out := in.Output; out != nil {
		atMost(65535, "bytes of summary", len(*out.Summary))
		atMost(65535, "bytes of text", len(out.Text))
		atMost(50, "annotations", len(out.Annotations))
		for _, a := range out.Annotations {
			atMost(255, "characters of an annotation's title", utf8.RuneCountInString(a.Title))
			atMost(64<<10, "bytes of an annotation's message or details", max(len(a.Message), len(a.Details)))
		}
	}
	return cmp.Or(faults...)
}

func (c *Check) update(in checkInput, now time.Time) {
	c.Name, c.ExternalID, c.DetailsURL = cmp.Or(in.Name, c.Name), cmp.Or(in.ExternalID, c.ExternalID), cmp.Or(in.DetailsURL, c.DetailsURL)
	c.StartedAt = cmp.Or(in.StartedAt, c.StartedAt, now)
	switch {
	case in.Conclusion != "":
		c.Status, c.Conclusion, c.CompletedAt = completed, in.Conclusion, cmp.Or(in.CompletedAt, now)
	case in.Status != "":
		c.Status, c.Conclusion, c.CompletedAt = in.Status, "", time.Time{}
	}
	if out := in.Output; out != nil {
		c.Title, c.Summary, c.Text = cmp.Or(out.Title, c.Title), *out.Summary, out.Text
		c.Annotations = append(c.Annotations, out.Annotations...)
	}
	if in.Actions != nil {
		c.Actions = in.Actions
	}
}

func createCheck(c *call) reply {
	var input checkInput
	switch {
	case !c.decode(&input):
		return badJSON()
	case input.Name == "" || input.Output != nil && input.Output.Title == "":
		return unprocessable("Invalid request.\n\nA check needs a name, and its output a title.")
	case input.fault() != "":
		return unprocessable("Invalid request.\n\n" + input.fault())
	case c.repo.objectType(input.HeadSHA) != "commit":
		return unprocessable("No commit found for SHA: " + input.HeadSHA)
	}
	check := &Check{ID: c.hub.nextID(), AppID: appID, HeadSHA: input.HeadSHA, Status: "queued"}
	check.update(input, c.hub.now())
	c.repo.checks = append(c.repo.checks, check)
	c.repo.emit("check_run", BotLogin, event{Action: "created", Check: c.repo.checkJSON(check)})
	c.announceCheck(check, input)
	return created(c.repo.checkJSON(check))
}

func updateCheck(c *call, check *Check) reply {
	var input checkInput
	switch {
	case !check.ByApp():
		return problem(http.StatusForbidden, "A check run can only be modified by the GitHub App that created it.")
	case !c.decode(&input):
		return badJSON()
	case input.fault() != "":
		return unprocessable("Invalid request.\n\n" + input.fault())
	}
	check.update(input, c.hub.now())
	c.announceCheck(check, input)
	return getCheck(c, check)
}

func (c *call) announceCheck(check *Check, input checkInput) {
	c.hub.notify()
	if input.Conclusion != "" {
		c.repo.emit("check_run", BotLogin, event{Action: completed, Check: c.repo.checkJSON(check)})
	}
}

func onCheck(e func(*call, *Check) reply) endpoint {
	return func(c *call) reply {
		if check := c.repo.findCheck(c.number("id")); check != nil {
			return e(c, check)
		}
		return notFound()
	}
}

func getCheck(c *call, check *Check) reply { return ok(c.repo.checkJSON(check)) }

func listAnnotations(c *call, check *Check) reply {
	return paged(c, check.Annotations, func(a Annotation) Annotation { return a })
}

func listChecks(c *call) reply {
	sha, err := c.repo.resolve(c.PathValue("ref"))
	if err != nil {
		return unprocessable("No commit found for SHA: " + c.PathValue("ref"))
	}
	asked := func(parameter, value string) bool { return cmp.Or(c.query(parameter), value) == value }
	var found []*Check
	seen := map[[2]string]bool{}
	for _, check := range slices.Backward(where(c.repo.checks, func(check *Check) bool { return check.HeadSHA == sha })) {
		app := strconv.FormatInt(check.AppID, 10)
		superseded := seen[[2]string{app, check.Name}] && c.query("filter") != "all"
		seen[[2]string{app, check.Name}] = true
		if !superseded && asked("check_name", check.Name) && asked("status", check.Status) && asked("app_id", app) {
			found = append(found, check)
		}
	}
	views, links := page(c, found, c.repo.checkJSON)
	return ok(struct {
		Total int                `json:"total_count"`
		Runs  []*github.CheckRun `json:"check_runs"`
	}{len(found), views}).linking(links)
}
