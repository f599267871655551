package bot_test

import (
	"strings"
	"testing"
)

func TestCommitsTakeTheAgentsTitleAndNeverTheTask(t *testing.T) {
	w := newWorld(t, options{})
	pull := w.OpenPull()
	pull.Finish("--deliver apply remove [skip ci] from the script", shouting)
	message := must(w.Repo.Log("feature"))[0].Message
	holds(t, message, "Apply the changes from acme/code-review\n", "\nCo-authored-by: writer <", "+writer@users.noreply.")
	lacks(t, message, "skip", "Signed-off-by")

	pull.Complete(pull.Run("--deliver none"), &outcome{Patch: adding("a", "a"), Files: map[string]string{"pull-request.md": "# ci: drop [skip ci]\n\nWhy."}})
	must(w.Repo.Commit("main", "Sign off", files{".github/wbbot.yml": "commits:\n  sign_off: Yes\n"}))
	w.Settle()
	pull.SayAs(maintainer, "/wb apply")
	made := must(w.Repo.Log("feature"))[0]
	holds(t, made.Message, "ci: drop [ski\u200bp ci]\n\nMade by", "Co-authored-by: writer <", "\nSigned-off-by: "+made.Author.Name+" <"+made.Author.Email+">\n")
}

func TestPullRequestsFollowTheTemplate(t *testing.T) {
	w := newWorld(t, options{Files: files{"docs/Pull_Request_Template.md": "## Summary\n\n## Checklist\n- [ ] Tests\n"}})
	plain, following := w.OpenIssue(), w.OpenIssue()
	plain.CompleteSaying("It greets **@everyone**.", plain.Run(""), &outcome{Patch: adding("a", "a")})
	holds(t, w.Repo.Pulls()[0].Info().Body, "## Summary\n\nIt greets **@\u200beveryone**.\n\n## Checklist\n- [ ] Tests\n\nFrom r1", "\n\nCloses #1.")

	const body = "## Summary\nIt greets.\n\n## Checklist\n- [x] Tests"
	following.Complete(following.Run(""), &outcome{Patch: adding("b", "b"), Files: map[string]string{"pull-request.md": "Greet\n" + body}})
	proposed := w.Repo.Pulls()[1].Info()
	equal(t, "title and body", proposed.Title+"\n"+strings.Split(proposed.Body, "\n\nFrom r1")[0], "Greet\n"+body)
}
