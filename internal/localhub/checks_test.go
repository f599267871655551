package localhub_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"

	"wbbot/internal/localhub"
)

func TestChecks(t *testing.T) {
	f := newFixture(t)
	head := f.openPull().Info().HeadSHA
	start := github.CreateCheckRunOptions{Name: "wbbot", HeadSHA: head, ExternalID: new("r1"), Status: new("in_progress")}
	got(f.api.Checks.CreateCheckRun(f.ctx, owner, name, start))
	id := got(f.api.Checks.CreateCheckRun(f.ctx, owner, name, start)).GetID()
	f.equal(f.repo.Rerun(id, "maintainer") != nil, true)
	end := github.UpdateCheckRunOptions{
		Name: "wbbot", Conclusion: new("success"), Actions: []*github.CheckRunAction{{Label: "Apply", Description: "Commit it", Identifier: "apply"}},
		Output: &github.CheckRunOutput{Title: new("Done"), Summary: new("Fine"), Annotations: []*github.CheckRunAnnotation{
			{Path: new("a.txt"), StartLine: new(1), EndLine: new(1), AnnotationLevel: new("notice"), Message: new("Look")},
		}},
	}
	got(f.api.Checks.UpdateCheckRun(f.ctx, owner, name, id, end))
	f.equal(got(f.api.Checks.UpdateCheckRun(f.ctx, owner, name, id, end)).GetOutput().GetAnnotationsCount(), 2)
	succeed(f.repo.ClickAction(id, "maintainer", "apply"))
	succeed(f.repo.Rerun(id, "maintainer"))
	click := f.expectEvents("check_run.created", "check_run.created", "check_run.completed", "check_run.completed",
		"check_run.requested_action", "check_run.rerequested")[4].(*github.CheckRunEvent)
	f.equal([]any{click.RequestedAction.Identifier, click.CheckRun.GetExternalID(), click.CheckRun.PullRequests[0].GetNumber()}, []any{"apply", "r1", 1})

	job := must(f.repo.FailJob("topic", "test", "ok\nFAIL\n", localhub.Annotation{Path: "a.txt", StartLine: 10, Message: "Wrong"}))
	count := func(options github.ListCheckRunsOptions) int {
		return len(got(f.api.Checks.ListCheckRunsForRef(f.ctx, owner, name, head, &options)).CheckRuns)
	}
	f.equal([]int{
		count(github.ListCheckRunsOptions{}), count(github.ListCheckRunsOptions{Filter: new("all")}),
		count(github.ListCheckRunsOptions{CheckName: new("test")}), count(github.ListCheckRunsOptions{AppID: new(f.hub.App().ID)}),
	}, []int{2, 3, 1, 1})
	f.equal(got(f.api.Checks.ListCheckRunAnnotations(f.ctx, owner, name, job.ID, nil))[0].GetMessage(), "Wrong")
	f.refused(errOf(f.api.Checks.UpdateCheckRun(f.ctx, owner, name, job.ID, end)), 403, "")
	log := must(http.Get(got(f.api.Actions.GetWorkflowJobLogs(f.ctx, owner, name, job.ID, 0)).String()))
	defer log.Body.Close()
	f.equal(strings.HasSuffix(string(must(io.ReadAll(log.Body))), "Z FAIL\n"), true)
}

func TestLimitsOnChecks(t *testing.T) {
	f := newUncheckedFixture(t)
	for words, options := range map[string]github.CreateCheckRunOptions{
		"conclusion":  {Status: new("completed")},
		"3 actions":   {Actions: []*github.CheckRunAction{{}, {}, {}, {}}},
		"label":       {Actions: []*github.CheckRunAction{{Label: strings.Repeat("x", 21)}}},
		"summary":     {Output: &github.CheckRunOutput{Title: new("x"), Summary: new(strings.Repeat("é", 32768))}},
		"annotations": {Output: &github.CheckRunOutput{Title: new("x"), Summary: new("x"), Annotations: make([]*github.CheckRunAnnotation, 51)}},
	} {
		options.Name, options.HeadSHA = "wbbot", f.repo.Tip("main")
		f.refused(errOf(f.api.Checks.CreateCheckRun(f.ctx, owner, name, options)), 422, words)
	}
	f.equal(len(f.repo.Checks()), 0)
}
