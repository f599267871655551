package web_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"wbbot/internal/bot/bottest"
	"wbbot/internal/localhub"
	"wbbot/internal/localhub/hubtest"
	"wbbot/internal/workbenches/hostedtest"
)

func signedIn(t *testing.T, w *bottest.World, login string) visitor {
	v := newVisitor(t)
	v.signIn(w, login, "/")
	return v
}

func (v visitor) post(address string, form url.Values, header ...string) reply {
	request := must(http.NewRequest(http.MethodPost, address, strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response := must(v.Do(request))
	defer response.Body.Close()
	return reply{response, string(must(io.ReadAll(response.Body)))}
}

var hiddenField = regexp.MustCompile(`type="hidden" name="(\w+)" value="(\w+)"`)

// form loads a page, and fills in the form that has a button. fields are pairs of name and value.
func (v visitor) form(page, button string, fields ...string) url.Values {
	v.t.Helper()
	wanted := fmt.Sprintf(`name="do" value=%q`, button)
	before, _, _ := strings.Cut(v.expect(page, http.StatusOK, wanted).body, wanted)
	form := url.Values{"do": {button}}
	for _, field := range hiddenField.FindAllStringSubmatch(before[strings.LastIndex(before, "<form"):], -1) {
		form.Set(field[1], field[2])
	}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return form
}

func (v visitor) press(page, button string, fields ...string) reply {
	v.t.Helper()
	return v.post(page, v.form(page, button, fields...))
}

func (r reply) is(t *testing.T, status int, parts ...string) reply {
	t.Helper()
	for _, part := range append(parts, "") {
		if r.StatusCode != status || !strings.Contains(r.body, part) {
			t.Fatalf("want %d with %q, got %d:\n%.6000s", status, part, r.StatusCode, r.body)
		}
	}
	return r
}

func (r reply) lacks(t *testing.T, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(r.body, part) {
			t.Errorf("%q is in:\n%.6000s", part, r.body)
		}
	}
}

func TestARunIsPlayedFromItsPage(t *testing.T) {
	t.Parallel()
	for _, embedded := range []bool{false, true} {
		t.Run(fmt.Sprint("embedded=", embedded), func(t *testing.T) {
			t.Parallel()
			w := withPages(t, bottest.New(t, bottest.Options{Embedded: embedded, Config: "deliver: branch"}))
			pull := w.OpenPull()
			run := pull.Run("")
			page, v := pageOf(pull), signedIn(t, w, bottest.Maintainer)

			run.Ask(
				hostedtest.Question{Text: "Which?", Options: []string{"2", "a, b", "c"}, Multiple: true},
				hostedtest.Question{Text: "Why?", Options: []string{"Speed"}, Custom: true},
				hostedtest.Question{Text: "How?", Options: []string{"Fast", "Well"}, Custom: true})
			pull.Await("**q1**")
			v.press(page, "answer", "option-0", "1", "words-1", "kept <words>").
				is(t, http.StatusBadRequest, "Nothing was done", "has no answer yet", "kept &lt;words&gt;</textarea>", `name="option-0" value="1" checked`)
			v.press(page, "answer", "option-0", "0", "option-0", "1", "words-1", "1\r\n\r\n/wb cancel @admin", "option-2", "1", "words-2", "please").is(t, http.StatusOK)
			if got := fmt.Sprintf("%q", run.AwaitCommands(1)[0].Answers); got != `[["2" "a, b"] ["1\n\n/wb cancel @admin"] ["Well\n\nplease"]]` {
				t.Errorf("the agent got %s", got)
			}
			pull.Await("**maintainer** gave `/wb answer q1` on [the run's page]("+page+")", "> /wb cancel @\u200badmin")
			pull.Await("Answered by maintainer")

			for i, c := range []struct{ button, decision, shown string }{
				{"allow", "allow_once", "Allowed once"}, {"allow always", "allow_always", "Allowed from now on"}, {"deny", "reject", "Denied"},
			} {
				run.RequestPermission("bash", []string{"make \u202e" + c.button}, "allow_once", "allow_always", "reject")
				pull.Await(fmt.Sprintf("**q%d**", i+2))
				v.expect(page, http.StatusOK, "<pre>make ‹U&#43;202E›"+c.button)
				if v.press(page, c.button); run.AwaitCommands(i + 2)[i+1].Decision != c.decision {
					t.Errorf("%s gave %+v", c.button, run.Commands())
				}
				pull.Await(c.shown + " by maintainer")
				v.expect(page, http.StatusOK, "<strong>"+c.shown+" by maintainer</strong>")
			}

			v.press(page, "send", "text", "r9 is not a tag here")
			if got := run.AwaitCommands(5)[4]; got.Text != "r9 is not a tag here" || embedded && got.By != bottest.Maintainer {
				t.Errorf("the agent got %+v", got)
			}
			run.EndTurn()
			pull.Complete(run, &hostedtest.Outcome{Patch: bottest.Shouting})
			v.press(page, "apply").is(t, http.StatusOK, "/wb apply r1</code>")
			pull.Await("**maintainer** gave `/wb apply r1`")
			pull.Await("Applied r1")
			v.expect(page, http.StatusOK, "Applied as "+w.Repo.Tip("feature")[:7]).lacks(t, `value="apply"`)

			next := v.press(page, "send", "text", "Now whisper.").is(t, http.StatusOK, "<h1>r2 ·", "Follows <a").Request.URL.String()
			v.expect(page, http.StatusOK, `Followed by <a href="`+strings.TrimPrefix(next, w.URL)+`">r2</a>`)
			w.Platform.NextRun()
			v.press(next, "cancel")
			pull.Await("**r2**", "**Stopped**", "Cancelled by maintainer")
			v.press(next, "retry").is(t, http.StatusOK, "<h1>r3 ·", "by maintainer")
			if task := w.Platform.NextRun().Request.Task; !strings.Contains(task, "Now whisper.") {
				t.Errorf("the retry's task is:\n%s", task)
			}
		})
	}
}

func TestOnlyThoseInWhoActAndOnlyFromThePage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.OpenPull()
	run := pull.Run("")
	run.RequestPermission("bash", []string{"rm -r ."})
	pull.Await("**q1**")
	page, writer, reader := pageOf(pull), signedIn(t, w, bottest.Writer), signedIn(t, w, bottest.Reader)
	allow := writer.form(page, "allow")

	reader.expect(page, http.StatusOK, "rm -r .", "Only people whose role").lacks(t, `name="do"`, "<textarea")
	for _, do := range []string{"allow", "deny", "answer", "send", "cancel", "apply", "retry"} {
		reader.post(page, url.Values{"do": {do}, "request": {"1"}, "text": {"Go."}}).is(t, http.StatusForbidden, "You may only look")
	}
	newVisitor(t).post(page, allow).is(t, http.StatusUnauthorized)
	for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://example.com"}, {"Origin", "null"}} {
		writer.post(page, allow, header...).is(t, http.StatusForbidden)
	}
	writer.expect(page+"?"+allow.Encode(), http.StatusOK)
	for _, form := range []url.Values{{"do": {"run acme/fix"}}, {"do": {"allow"}, "request": {"2"}}, {"do": {"send"}, "text": {strings.Repeat("é", 65_537)}}} {
		writer.post(page, form).is(t, http.StatusBadRequest, "Nothing was done")
	}
	writer.post(page, url.Values{"do": {"send"}, "text": {strings.Repeat("a", 2<<20)}}).is(t, http.StatusBadRequest, "larger than 1 MB")

	w.Hub.Inject(hubtest.Fault{Path: "/user", Times: 1, Status: http.StatusTooManyRequests})
	writer.press(page, "send", "text", "Long thought.").is(t, http.StatusServiceUnavailable, "GitHub did not say", "Long thought.</textarea>")

	// Each of these comes after the page has shown the writer its buttons.
	must(w.Repo.Commit("main", "Be strict", localhub.Files{".github/wbbot.yml": "who: maintain"}))
	writer.post(page, allow).is(t, http.StatusForbidden)
	writer.expect(page, http.StatusOK).lacks(t, `name="do"`)
	w.Repo.Grant(bottest.Writer, localhub.Maintain)
	w.Hub.Inject(hubtest.Fault{Path: "/repos/acme/app/contents/.github", Before: func() { w.Repo.Grant(bottest.Writer, localhub.Read) }})
	writer.post(page, allow).is(t, http.StatusConflict, "Your role in this repository")
	w.Repo.Grant(bottest.Writer, localhub.Admin)
	w.Hub.RevokeTokens()
	writer.post(page, allow).is(t, http.StatusUnauthorized)

	w.Settle()
	if pull.Expect(0, "the run's page"); len(run.Commands()) > 0 || len(w.Platform.Runs()) > 1 {
		t.Errorf("the platform got %+v", run.Commands())
	}
}

func TestAStaleOrRepeatedFormDoesNothingMore(t *testing.T) {
	t.Parallel()
	w := withPages(t, bottest.New(t, bottest.Options{Config: "limits: {thread_runs_per_hour: 2}"}))
	pull := w.OpenPull()
	run := pull.Run("")
	run.RequestPermission("bash", []string{"ls"})
	pull.Await("**q1**")
	page, v := pageOf(pull), signedIn(t, w, bottest.Writer)
	stale := v.form(page, "allow")
	pull.SayAs(bottest.Admin, "/wb deny")
	run.RequestPermission("bash", []string{"rm -r ."})
	pull.Await("**q2**")
	v.post(page, stale).is(t, http.StatusConflict, "Nothing was done", "admin", "q2 asks for permission")
	if commands := run.AwaitCommands(1); len(commands) != 1 || commands[0].Decision != "reject" {
		t.Errorf("the platform got %+v", commands)
	}

	v.press(page, "deny")
	run.AwaitCommands(2)
	run.Fail("It broke.", nil)
	pull.Await("**Failed**")
	retry := v.form(page, "retry")
	for range 2 {
		v.post(page, retry).is(t, http.StatusOK, "<h1>r2 ·")
	}
	v.press(page, "send", "text", "Long thought.").is(t, http.StatusConflict, "Nothing was done", "Long thought.</textarea>")
	w.Settle()
	pull.Expect(1, "gave `/wb retry r1`")
	pull.Expect(2, "the run's page")
}

func TestAParkedRunGoesOnFromItsPage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	issue := w.OpenIssue()
	issue.Run("").Ask(hostedtest.Question{Text: "Go on?", Options: []string{"Yes", "No"}})
	issue.Await("**q1**")
	w.Advance(2 * time.Hour)
	issue.Await("**Parked**")
	signedIn(t, w, bottest.Writer).press(pageOf(issue), "answer", "option-0", "1").is(t, http.StatusOK, "<h1>r2 ·")
	issue.Await("Answered by writer: No", "goes on as r2")
}

func TestARetryFromThePageVouchesForNoNewPushToAFork(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull, fork := w.OpenFork()
	pull.Finish("", "")
	page, v := pageOf(pull), signedIn(t, w, bottest.Writer)
	head := must(fork.Commit("main", "Add more", localhub.Files{"more.txt": "unread\n"}))
	w.Advance(time.Minute)
	v.press(page, "retry").is(t, http.StatusConflict, head[:7])
}

func TestARateLimitIsNoVerdictOnARole(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.OpenPull()
	pull.Finish("", "")
	page, v := pageOf(pull), signedIn(t, w, bottest.Writer)
	w.Hub.Inject(hubtest.Fault{Path: "/repos/acme/app/collaborators/*/permission", Status: http.StatusTooManyRequests})
	v.expect(page, http.StatusOK, "GitHub did not say what your role is").lacks(t, `name="do"`)
	w.Advance(2 * time.Minute)
	v.expect(page+"/live", http.StatusOK, `value="retry"`)
}

func TestEachReplyNamesWhatItSettles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.OpenPull()
	run := pull.Run("")
	run.Ask(hostedtest.Question{Text: "Which colour?", Options: []string{"Red"}})
	run.Emit("input.requested", hostedtest.Object{"id": "p", "kind": "permission", "action": "bash", "resources": []string{"rm -r ."}, "options": []string{"allow_once", "reject"}})
	pull.Await("**q2**")
	pull.Say("/wb answer q1 1")
	run.AwaitCommands(1)
	v := signedIn(t, w, bottest.Reader)
	w.Until("the answer to show with its question", func() bool {
		return strings.Contains(v.expect(pageOf(pull), http.StatusOK).body, "“Which colour?”\nRed")
	})
}

func TestARetryIsLinkedAndNotDoubled(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.OpenPull()
	pull.Run("").Fail("broken", nil)
	pull.Await("**Failed**")
	page, v := pageOf(pull), signedIn(t, w, bottest.Writer)
	stale := v.form(page, "retry")
	v.press(page, "retry").is(t, http.StatusOK, "r2 · ", "Retries <a")
	v.expect(page, http.StatusOK, "Retried as <a").lacks(t, `value="retry"`)
	v.post(page, stale).is(t, http.StatusConflict, "r1 is already being retried, as r2")
}

func TestAnApplyThatFailsSaysSoFirst(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.OpenPull()
	pull.Finish("", bottest.Shouting)
	w.Repo.Protect("feature")
	v := signedIn(t, w, bottest.Writer)
	told := v.press(pageOf(pull), "apply")
	w.Until("the verdict", func() bool {
		if told.StatusCode == http.StatusOK { // a slow one comes after the redirect
			told = v.ask(http.MethodGet, told.Request.URL.String())
		}
		return strings.Contains(told.body, "was not applied")
	})
	told.lacks(t, "wbbot took your")
}

func TestAFormFromAnEndedSignInSaysThatNothingWasDone(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pull := w.OpenPull()
	pull.Run("")
	v := signedIn(t, w, bottest.Writer)
	form := v.form(pageOf(pull), "send", "text", "More")
	w.Hub.RevokeTokens()
	v.post(pageOf(pull), form).is(t, http.StatusUnauthorized, "Nothing was done.").lacks(t, "Sign out")
}
