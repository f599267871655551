package bench

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"wbbot/internal/bot/thread"
	"wbbot/internal/engine/ledger"
	"wbbot/internal/engine/registry"
	"wbbot/internal/localhub"
	"wbbot/internal/store"
	"wbbot/internal/testenv/oldschema"
	"wbbot/internal/workbenches"
	"wbbot/internal/workerapi"
)

// The repositories of a history are numbered. Those below busyRepos take turns.
const (
	busyRepos   = 40
	dormantRepo = busyRepos     // has the oldest tenth of the runs, and none since
	quietRepo   = busyRepos + 1 // has the three oldest, which are the only cancelled ones, in a project and on a Workbench of their own
)

const outcomeID = "wbo_000000000000000000000001"

func repoName(number int) string { return fmt.Sprint("acme/app", number) }

func runID(number int) string { return fmt.Sprintf("wb_%d000000", number+1e17) }

// history is a server's last 30 days, written in SQL. However many runs it has, they are spread over those days,
// and the newest five wait for an answer.
type history struct {
	db    *store.DB
	runs  int
	began time.Time
	step  time.Duration // between runs
}

func newHistory(db *store.DB, runs int) history {
	const length = 30 * 24 * time.Hour
	return history{db, runs, time.Now().Add(-length), length / time.Duration(runs)}
}

func (h history) execute(b *testing.B, statements ...string) {
	for _, statement := range statements {
		if err := h.db.Tx(b.Context(), func(tx *sql.Tx) error { _, err := tx.ExecContext(b.Context(), statement); return err }); err != nil {
			b.Fatalf("%v in:\n%s", err, statement)
		}
	}
}

// sqlDocument spells a value as JSON in SQL, with columns in place of the text «column».
func sqlDocument[T any](value T) string {
	return "'" + strings.NewReplacer("«", "' || ", "»", " || '").Replace(string(must(json.Marshal(value)))) + "'"
}

// write fills the tables as they were before they had counts and totals. The server's migrations then work those out.
func (h history) write(b *testing.B, repos []*localhub.Repo) {
	oldschema.Create(b, h.db, "engine_ledger", "../internal/engine/ledger", 3)
	oldschema.Create(b, h.db, "threads", "../internal/bot/threaddb", 2)
	oldschema.Create(b, h.db, "budget", "../internal/bot/budget", 3)
	oldschema.Create(b, h.db, "ghqueue", "../internal/bot/ghqueue", 1)
	h.execute(b, `CREATE TABLE seed_repos (repo BIGINT PRIMARY KEY, repo_id BIGINT, repository TEXT)`, `CREATE TABLE seed_days (midnight BIGINT PRIMARY KEY, day TEXT)`)
	for number, repo := range repos {
		h.execute(b, fmt.Sprintf(`INSERT INTO seed_repos VALUES (%d, %d, '%s')`, number, repo.ID(), repo.FullName()))
	}
	for day := h.began.UTC().Truncate(24 * time.Hour); day.Before(time.Now()); day = day.AddDate(0, 0, 1) {
		h.execute(b, fmt.Sprintf(`INSERT INTO seed_days VALUES (%d, '%s')`, day.UnixMilli(), day.Format(time.DateOnly)))
	}
	h.execute(b, fmt.Sprintf(`
		CREATE TABLE seed AS WITH RECURSIVE numbers (n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n < %[1]d),
		runs AS (SELECT n, %[2]d + n * %[3]d AS at, CASE WHEN n <= 3 THEN %[4]d WHEN n <= %[1]d / 10 THEN %[5]d ELSE n %% %[6]d END AS repo FROM numbers)
		SELECT n, at, midnight, day, repo_id, repository, 'wb_' || (100000000000000000 + n) || '000000' AS id, (100000000000000000 + n) || '00' AS digest,
			'wbs_' || (100000000000000000 + CASE WHEN n / %[6]d %% 5 = 1 THEN n - %[6]d ELSE n END) || '000000' AS session,
			CASE WHEN n <= 3 THEN 'cancelled' WHEN n > %[1]d - 5 THEN 'needs_input' WHEN n %% 7 = 0 THEN 'failed' ELSE 'completed' END AS status,
			CASE WHEN n <= 3 THEN 'quiet' WHEN n > %[1]d - 5 OR n %% 3 = 1 THEN '' ELSE 'p' || (runs.repo %% 4) END AS project,
			CASE WHEN n <= 3 THEN 'acme/rare' ELSE 'acme/w' || (n %% 3) END AS workbench,
			CASE WHEN n %% 3 = 0 THEN 'agent' ELSE '' END AS caller
		FROM runs JOIN seed_repos ON seed_repos.repo = runs.repo JOIN seed_days ON midnight = at - at %% 86400000 ORDER BY n`,
		h.runs, h.began.UnixMilli(), h.step.Milliseconds(), quietRepo, dormantRepo, busyRepos))
	h.writeEngine(b)
	h.writeBot(b)
}

var task = strings.Repeat("Mend the tests, and say what was wrong. ", 12)

func (h history) writeEngine(b *testing.B) {
	order := sqlDocument(ledger.Order{
		Caller: "«caller»", Task: task, Version: registry.Version{Org: "acme", Slug: "fix", Number: "1.0.0"}, MaxMinutes: 1440,
		Workspace: workbenches.Workspace{Repository: "«repository»"}, Project: &workbenches.Project{Slug: "«project»"},
		Environment: workerapi.Environment{Owner: "github-«repo_id»"},
	})
	progress := sqlDocument(ledger.Progress{Outcome: &ledger.Outcome{OutcomeData: workbenches.OutcomeData{OutcomeID: outcomeID}}})
	h.execute(b,
		`INSERT INTO engine_projects (slug, name, created_at) SELECT DISTINCT project, '"' || project || '"', 1 FROM seed WHERE project <> ''`,
		`INSERT INTO engine_projects (slug, name, created_at) VALUES ('empty', '"empty"', 1)`,
		// The unfinished runs are on a worker that never dies, so the server leaves them alone.
		`INSERT INTO engine_workers (slug, worker, seen_at) VALUES ('elsewhere', '{}', 9000000000000)`,
		`INSERT INTO engine_runs (id, session_id, session, idempotency, repository, project, wanted_worker, worker, request, status, progress,
			created_at, updated_at, started_at, ended_at)
		SELECT id, id, session, id, repository, project, '', 'elsewhere', `+order+`, status, `+progress+`, at, at, at,
			CASE WHEN status <> 'needs_input' THEN at END FROM seed`,
		`INSERT INTO engine_events (run_id, sequence, event) SELECT id, 1, '{}' FROM seed WHERE status <> 'needs_input'`,
		`INSERT INTO engine_spending (day, run_id, repository, caller, workbench, tokens, micros)
		SELECT midnight, id, repository, caller, workbench, 1000, 10000 FROM seed`)
}

func (h history) writeBot(b *testing.B) {
	h.execute(b,
		h.insertBotRuns(`status <> 'needs_input'`),
		`INSERT INTO spending (run_id, day, repo_id, repository, login, workbench, quiet, reserved, spent, tokens)
		SELECT id, day, repo_id, repository, 'developer', workbench, FALSE, 0, 10000, 1000 FROM seed WHERE caller = ''`,
		`INSERT INTO invocations (source, repo_id, number, written_at, comment_id, handled, doc) SELECT id, repo_id, n, at, n, TRUE, '{}' FROM seed`,
		`INSERT INTO github_writes (key, installation_id, wanted, digest, priority, pending, turn) SELECT id, 1, '{}', '', 0, FALSE, at * 1000000 FROM seed`)
}

func (h history) insertBotRuns(condition string) string {
	run := thread.Run{ID: "«digest»", Tag: 1, CreatedAt: h.began, Phase: thread.Done, Version: thread.Version{Name: "«workbench»"}}
	run.Task, run.State.Status, run.Thread.RepoID = task, "«status»", -1
	doc := strings.Replace(sqlDocument(run), ":-1", ":' || repo_id || '", 1)
	return `INSERT INTO runs (id, repo_id, number, tag, active, standing, workbench, created_at, doc)
		SELECT digest, repo_id, n, 1, status = 'needs_input', CASE status WHEN 'needs_input' THEN 'asking' WHEN 'cancelled' THEN 'stopped' ELSE status END,
			workbench, at, ` + doc + ` FROM seed WHERE ` + condition
}

// finish adds the bot's unfinished runs, which a server would have acted on as it started.
// PostgreSQL would soon gather its statistics by itself.
func (h history) finish(b *testing.B) {
	h.execute(b, h.insertBotRuns(`status = 'needs_input'`), `DROP TABLE seed`)
	if h.db.Shared() {
		h.execute(b, `ANALYZE`)
	}
}
