package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"github.com/google/jsonschema-go/jsonschema"

	"wbbot/internal/workbenches"
	"wbbot/internal/workbenches/manifest"
)

var exactVersion = kind{&jsonschema.Schema{
	Type: "object", Properties: map[string]*jsonschema.Schema{"version_id": text(100).schema},
	Required: []string{"version_id"}, AdditionalProperties: nothing(),
}, `{"version_id": "…"}`}

var runTool = tool[runArguments, runResult]{
	name: "run", title: "Start a run", effect: adds, handle: run,
	description: "Starts a Workbench on a task and returns at once; call wait next. Where the platform may push to the repository, " +
		"the changes go to the branch workbenches/<branch>, or workbenches/<session ID>.",
	parameters: parameters{
		required("workbench", either(workbenchName, exactVersion), "org/name for the latest version, or one version by its ID. "+
			"On wbbot's embedded engine, ./name is the folder .workbenches/name on the default branch of repository."),
		required("task", text(workbenches.MaxTaskCharacters), "What to do. The run knows nothing else of your conversation, except the earlier runs of its session."),
		optional("project", anyText, "The name or slug of an existing project to file the run under."),
		optional("repository", matching(`^[A-Za-z0-9._-]{1,100}/[A-Za-z0-9._-]{1,100}$`, "owner/name"), "owner/name of the repository to work on. Needs ref."),
		optional("ref", text(255), "The branch, tag or commit to start from. Needs repository."),
		optional("branch", matching(`^[A-Za-z0-9._-]{1,100}$`, "up to 100 ASCII letters, digits, dots, dashes and underscores, with no slash"),
			"What follows workbenches/ in the name of the branch to push. No other unfinished run may have it. Needs repository and ref."),
		// The default is left to the platform, which may have fewer minutes to give.
		optional("max_minutes", integer(1, workbenches.MaxMinutes), "When to stop the run. The default is 60."),
		optional("worker", anyText, "The slug of a machine to run on, from workers."),
		optional("connection", anyText, "The model provider to use, such as openrouter or anthropic."),
		optional("session_id", sessionID, "A session to continue, once its last run has ended. On wbbot's embedded engine the run gets that checkout with its changes, "+
			"and the agent remembers the conversation. Name the same workbench, and leave repository, ref and branch out. "+
			"Only the key that began a session can continue it. The hosted platform cannot continue sessions."),
		optional("idempotency_key", text(200), "A repeat with the same key returns the first run instead of starting another."),
	},
	advice: map[int]string{http.StatusNotFound: "Check workbench with search, project with projects, and worker with workers"},
}

type runArguments struct {
	workbenches.RunRequest
	Repository, Ref, Branch string
}

type runResult struct {
	RunID     string             `json:"run_id"`
	SessionID string             `json:"session_id"`
	Status    workbenches.Status `json:"status"`
	Kind      string             `json:"kind" jsonschema:"initial, or continuation for a later run of a session."`
	Worker    string             `json:"worker,omitempty"`
	Runtime   string             `json:"runtime,omitempty"`

	wantedSession string
}

var badBranch = regexp.MustCompile(`^wbs_|^\.|\.\.|\.$|\.lock$`)

func run(ctx context.Context, c call, in runArguments) (runResult, error) {
	switch {
	case manifest.IsOwn(in.Workbench.Name) && c.server.options.Hosted:
		return runResult{}, workbenches.ErrOwnNeedsEngine
	case (in.Repository == "") != (in.Ref == ""):
		return runResult{}, errors.New("repository and ref go together: pass both or neither")
	case in.Branch != "" && in.Repository == "":
		return runResult{}, errors.New("branch needs repository and ref: pass them too")
	case badBranch.MatchString(in.Branch):
		return runResult{}, errors.New("branch must not start with wbs_ or a dot, hold two dots in a row, or end with a dot or .lock")
	case in.Repository != "":
		in.Workspace = &workbenches.Workspace{Repository: in.Repository, Ref: in.Ref, Branch: in.Branch}
	}
	in.IdempotencyKey = cmp.Or(in.IdempotencyKey, rand.Text())
	started, err := c.client.CreateRun(ctx, in.RunRequest)
	if err != nil && in.SessionID != "" {
		return runResult{}, adviseOnSession(err)
	}
	out := runResult{RunID: started.ID, SessionID: started.SessionID, Status: started.Status, Kind: cmp.Or(started.Kind, "initial"), wantedSession: in.SessionID}
	if out.Worker = *cmp.Or(started.Worker, &in.Worker); out.Worker != "" && started.Runtime != nil {
		out.Runtime = *started.Runtime
	}
	return out, err
}

const startAfresh = "To go on without the session, leave session_id out, and put what the run needs to know in the task"

var sessionAdvice = map[int]string{
	http.StatusBadRequest: startAfresh,
	http.StatusForbidden:  startAfresh,
	http.StatusNotFound:   "Check session_id with sessions, workbench with search, project with projects, and worker with workers",
	http.StatusConflict:   "Call runs with this session_id to find that run",
}

func adviseOnSession(err error) error {
	if refusal, refused := errors.AsType[*workbenches.APIError](err); refused && adviceByCode[refusal.Code] == "" && sessionAdvice[refusal.Status] != "" {
		return errors.New(advised(err, sessionAdvice[refusal.Status]))
	}
	return err
}

func (r runResult) summary() string {
	note := ""
	switch r.wantedSession {
	case "":
	case r.SessionID:
		note = " It continues that session."
	default: // as when the idempotency key is an earlier run's
		note = fmt.Sprintf(" It does not continue %s.", r.wantedSession)
	}
	return fmt.Sprintf("Run %s of session %s is %s.%s Call wait with this run_id.", r.RunID, r.SessionID, r.Status, note)
}
