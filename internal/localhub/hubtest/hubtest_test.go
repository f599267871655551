package hubtest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"wbbot/internal/localhub"
)

func TestMismatchesAreCaught(t *testing.T) {
	d := restDescription.need(t)
	const repo = "/repos/acme/app"
	const comments, body = "POST " + repo + "/issues/1/comments", `{"body": "Hello"}`
	for _, tc := range []struct {
		request, body string
		status        int
		answer, want  string
	}{
		{comments, body, 201, `{"id": 1, "user": {"login": "octocat"}}`, ""},
		{"GET " + repo + "/git/ref/heads/a/b", "", 200, `{"ref": "refs/heads/a/b"}`, ""},
		{comments, `{}`, 201, `{}`, `"body" is missing`},
		{comments, `{"body": 1}`, 201, `{}`, "request: at /body"},
		{comments, `{"body": "Hello", "title": "x"}`, 201, `{}`, `"title" is unsupported`},
		{comments, body, 201, `{"id": "1"}`, "answer: at /id"},
		{comments, body, 201, `{"user": {"nickname": "x"}}`, `"nickname" is unsupported`},
		{comments, body, 200, `{}`, "status 200"},
		{"POST /app-manifests/x/conversions", "", 201, `{"id": 1, "pem": "x", "key": "x"}`, `"key" is unsupported`},
		{"POST " + repo + "/check-runs", `{"name": "x", "head_sha": "x", "conclusion": "fine"}`, 201, `{}`, "at /conclusion"},
		{"GET " + repo + "/pulls?state=merged", "", 200, `[]`, `"state"`},
		{"GET " + repo + "/pulls?author=x", "", 200, `[]`, `"author"`},
		{"GET " + repo + "/pulls/first", "", 404, `{}`, "pull_number"},
		{"PUT " + repo + "/pulls", "", 404, `{}`, "no such method"},
		{"GET " + repo + "/pull/1", "", 404, `{}`, "no such path"},
	} {
		method, target, _ := strings.Cut(tc.request, " ")
		path, rawQuery, _ := strings.Cut(target, "?")
		query, _ := url.ParseQuery(rawQuery)
		err := d.check(Exchange{
			Method: method, Path: path, Query: query, Body: []byte(tc.body),
			Status: tc.status, AnswerType: "application/json", Answer: []byte(tc.answer),
		})
		expectMismatch(t, tc.request+" "+tc.body+" answered by "+tc.answer, err, tc.want)
	}
}

type recorder struct {
	*testing.T
	failures []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func TestAMismatchFailsTheTest(t *testing.T) {
	restDescription.need(t)
	graphQLSchema.need(t)
	webhookDescription.need(t)
	ask := func(t *testing.T, address, body string) {
		response, err := http.Post(address, "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
	}
	for want, misuse := range map[string]func(*testing.T, *Hub){
		`"verbose"`:  func(t *testing.T, h *Hub) { ask(t, h.APIURL()+"/app/installations/1/access_tokens?verbose=1", "") },
		`"nickname"`: func(t *testing.T, h *Hub) { ask(t, h.URL()+graphQLPath, `{"query": "{ viewer { nickname } }"}`) },
		"the event issues opened": func(t *testing.T, h *Hub) {
			repo, err := h.CreateEmptyRepo("acme/app")
			if err != nil {
				t.Fatal(err)
			}
			repo.SetAssociation("octocat", "FRIEND")
			repo.OpenIssue("octocat", "Hello", "")
		},
	} {
		var inner recorder
		t.Run(want, func(t *testing.T) {
			inner.T = t
			misuse(t, New(&inner, Options{}))
		})
		if len(inner.failures) != 1 || !strings.Contains(inner.failures[0], want) {
			t.Errorf("got %q, want %s", inner.failures, want)
		}
	}
}

func expectMismatch(t *testing.T, input string, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %v, want %q", input, err, want)
	}
}

func TestGraphQLMismatchesAreCaught(t *testing.T) {
	t.Parallel()
	g := graphQLSchema.need(t)
	const fold = `mutation($id: ID!) { minimizeComment(input: {subjectId: $id, classifier: OUTDATED}) { minimizedComment { isMinimized } } }`
	const lines = `{ repository(owner: "a", name: "b") { pullRequest(number: 1) { reviewThreads(first: 1) { nodes { line diffSide } } } } }`
	folded := func(answer string) string { return `{"minimizeComment": {"minimizedComment": ` + answer + `}}` }
	thread := func(answer string) string {
		return `{"repository": {"pullRequest": {"reviewThreads": {"nodes": [` + answer + `]}}}}`
	}
	for _, tc := range []struct{ query, variables, data, want string }{
		{fold, `{"id": "IC_1"}`, folded(`{"isMinimized": true}`), ""},
		{lines, `{}`, thread(`{"line": null, "diffSide": "LEFT"}`), ""},
		{fold, `{}`, `null`, "must be defined"},
		{fold[:40], `{}`, `null`, "Expected"},
		{strings.Replace(fold, "OUTDATED", "OLD", 1), `{"id": "IC_1"}`, `null`, `"OLD" does not exist`},
		{strings.Replace(lines, "line", "row", 1), `{}`, `null`, `Cannot query field "row"`},
		{strings.Replace(lines, "line", "comments(first: 1) { nodes { databaseId } }", 1), `{}`, `null`, "databaseId: it is deprecated"},
		{fold, `{"id": "IC_1"}`, folded(`{}`), "isMinimized: the answer lacks it"},
		{fold, `{"id": "IC_1"}`, folded(`{"isMinimized": null}`), "null is no Boolean!"},
		{lines, `{}`, thread(`{"line": "3", "diffSide": "LEFT"}`), `"3" is no Int`},
		{lines, `{}`, thread(`{"line": 3, "diffSide": "left"}`), "is no DiffSide!"},
	} {
		err := g.check(graphExchange{fmt.Sprintf(`{"query": %q, "variables": %s}`, tc.query, tc.variables), `{"data": ` + tc.data + `}`})
		expectMismatch(t, tc.query+" answered by "+tc.data, err, tc.want)
	}
}

func TestPayloadMismatchesAreCaught(t *testing.T) {
	t.Parallel()
	d := webhookDescription.need(t)
	const payload = `{"action": "rerequested", "check_suite": {"id": 1, "head_sha": "abc", "status": "queued"}, "repository": {}, "sender": {}}`
	for _, tc := range []struct{ action, old, wrong, want string }{
		{"rerequested", "", "", ""},
		{"restarted", "", "", "no such event"},
		{"completed", "", "", "at /action"},
		{"rerequested", `"head_sha"`, `"commit"`, `"commit" is unsupported`},
		{"rerequested", `1`, `"1"`, "at /check_suite/id"},
		{"rerequested", `"abc"`, `null`, "at /check_suite/head_sha"},
		{"rerequested", `queued`, `stuck`, "at /check_suite/status"},
		{"rerequested", `, "sender": {}`, ``, `lacks "sender"`},
	} {
		sent := strings.Replace(payload, tc.old, tc.wrong, 1)
		expectMismatch(t, sent, d.checkDelivery(localhub.Delivery{Event: "check_suite", Action: tc.action, Payload: []byte(sent)}), tc.want)
	}
}
