package ledger_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"wbbot/internal/engine/ledger"
	"wbbot/internal/store"
	"wbbot/internal/store/storetest"
	"wbbot/internal/testenv/oldschema"
	wb "wbbot/internal/workbenches"
)

func TestKeysRunsOfAnEarlierReleaseAreListedAndCountedOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		oldschema.Create(t, db, "engine_ledger", ".", 5)
		now := time.Now()
		var byKey []string
		for _, run := range []struct{ caller, status, endedAt string }{{"agent", "completed", "1"}, {"", "completed", "1"}, {"agent", "queued", "NULL"}} {
			id := ledger.NewID("wb_")
			if run.caller != "" {
				byKey = slices.Insert(byKey, 0, id)
			}
			book{t: t, db: db}.execute(fmt.Sprintf(`
				INSERT INTO engine_runs (id, session_id, idempotency, repository, project, wanted_worker, request, status, progress, created_at, updated_at, ended_at)
				VALUES ('%[1]s', '%[1]s', '%[1]s', 'acme/app', '', '', '{"caller":"%s","version":{"org":"acme","slug":"fix"},"workspace":{"repository":"Acme/App"},"environment":{"owner":"github-7"}}',
					'%s', '{}', %d, 1, %s)`, id, run.caller, run.status, now.UnixMilli(), run.endedAt))
			book{t: t, db: db}.execute(fmt.Sprintf(`INSERT INTO engine_spending (day, run_id, repository, caller, workbench, tokens, micros, summed)
				VALUES (%d, '%s', 'acme/app', '%s', 'acme/fix', 3, 20, %t)`, now.Truncate(24*time.Hour).UnixMilli(), id, run.caller, run.endedAt != "NULL"))
		}
		check := func(l *ledger.Ledger) {
			t.Helper()
			var listed []string
			for _, run := range must(l.List(t.Context(), ledger.Filter{ByKey: &ledger.KeyFilter{RepoIDs: []int64{7}, Workbench: "acme/fix"}}, 9)) {
				listed = append(listed, run.ID)
			}
			totals, uses := must(l.KeyTotals(t.Context(), []int64{7}, now)), must(l.KeyUses(t.Context()))
			if !slices.Equal(listed, byKey) || fmt.Sprint(totals, uses) != "[{acme/fix 2 6 40 false}] [{7 acme/fix}]" {
				t.Errorf("listed %v, want %v; counted %v in %v", listed, byKey, totals, uses)
			}
		}
		check(must(ledger.Open(t.Context(), db)))
		reopened := must(ledger.Open(t.Context(), db))
		must(reopened.AddCommand(t.Context(), byKey[0], "", wb.CommandRequest{Command: wb.Cancel()}))
		check(reopened)
	})
}
