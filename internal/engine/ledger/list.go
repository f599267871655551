package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"wbbot/internal/store"
)

const (
	// afterEveryID sorts after the ID of any run.
	afterEveryID = "x"
	// recentPages is how many pages' worth of the newest runs a list looks through before it turns to the groups.
	recentPages = 8
	// mostCandidates bounds the IDs that one statement is given.
	mostCandidates = 500
)

// List returns up to limit runs, newest first. Its cost follows the limit, the number of groups and the number of
// unfinished runs, and not how many runs are stored. With LatestOnly, it also follows the earlier runs that it passes over.
func (l *Ledger) List(ctx context.Context, filter Filter, limit int64) (runs []Run, err error) {
	filter.Before = cmp.Or(filter.Before, afterEveryID)
	candidates := int(limit)
	if filter.LatestOnly {
		candidates *= 2
	}
	// A candidate drops out if its session has a later run, or if it has just moved on or been deleted. Another round then fills the page.
	for ; len(runs) < int(limit); candidates = min(2*candidates, mostCandidates) {
		ids, err := l.newestIDs(ctx, filter, candidates)
		if err != nil || len(ids) == 0 {
			return runs, err
		}
		found, err := l.pick(ctx, filter, ids, int(limit)-len(runs))
		if runs = append(runs, found...); err != nil || len(ids) < candidates {
			return runs, err
		}
		filter.Before = ids[len(ids)-1]
	}
	return runs, nil
}

// pick reads the newest of some runs that the filter picks.
func (l *Ledger) pick(ctx context.Context, f Filter, ids []string, limit int) ([]Run, error) {
	var args arguments
	where := `id IN (` + bindAll(&args, ids) + `) AND ` + f.groups(&args)
	if f.LatestOnly {
		// As a scalar subquery, this is one look-up for each run. PostgreSQL could make a NOT EXISTS into a join of the whole table.
		where += ` AND (SELECT 1 FROM engine_runs later WHERE later.session = engine_runs.session AND later.id > engine_runs.id LIMIT 1) IS NULL`
	}
	return store.All(ctx, l.db, scanRun, fmt.Sprintf(`%s WHERE %s ORDER BY id DESC LIMIT %d`, selectRuns, where, limit), args...)
}

// newestIDs applies all of the filter but LatestOnly.
func (l *Ledger) newestIDs(ctx context.Context, f Filter, limit int) ([]string, error) {
	var args arguments
	candidates := `SELECT ` + filteredColumns + ` FROM engine_runs WHERE id < ` + args.bind(f.Before)
	if f.Session != "" {
		candidates += ` AND session = ` + args.bind(f.Session)
	} else {
		candidates += fmt.Sprintf(` ORDER BY id DESC LIMIT %d`, recentPages*limit)
	}
	query := fmt.Sprintf(`SELECT id FROM (%s) r WHERE %s ORDER BY id DESC LIMIT %d`, candidates, f.groups(&args), limit)
	ids, err := store.All(ctx, l.db, store.Column[string], query, args...)
	if err != nil || len(ids) == limit || f.Session != "" {
		return ids, err
	}
	return l.mergeGroups(ctx, f, limit)
}

// mergeGroups finds the newest runs among the unfinished ones and the groups that the filter picks, however old those are.
// Of the groups, only the limit whose newest runs are the newest can have a run on the page.
func (l *Ledger) mergeGroups(ctx context.Context, f Filter, limit int) ([]string, error) {
	var args arguments
	before, groups := args.bind(f.Before), f.groups(&args)
	table, repository, column := f.grouping()
	// The status is written as a range, and is part of the order, so that only the groups' index gives that order.
	// Given "status =", PostgreSQL may walk the primary key and expect to meet a match soon.
	ofGroup := `SELECT r.id FROM engine_runs r WHERE r.ended_at IS NOT NULL AND r.` + repository + ` = g.` + repository + ` AND r.` + column + ` = g.` + column + `
		AND r.status >= g.status AND (r.status, r.id) < (g.status, ` + before + `) ORDER BY r.status DESC, r.id DESC`
	// SQLite has no lateral join, so each group's IDs come as one text. One statement sees a run that is ending exactly once.
	lists, err := store.All(ctx, l.db, store.Column[string], fmt.Sprintf(`
		WITH `+unfinishedRuns+`,
		heads AS MATERIALIZED (SELECT `+repository+`, `+column+`, status, (%[1]s LIMIT 1) AS head FROM `+table+` g WHERE %[2]s)
		SELECT (SELECT string_agg(id, ' ') FROM (%[1]s LIMIT %[3]d) page)
		FROM (SELECT * FROM heads WHERE head IS NOT NULL ORDER BY head DESC LIMIT %[3]d) g
		UNION ALL
		SELECT id FROM (SELECT id FROM unfinished r WHERE id < %[4]s AND %[2]s ORDER BY id DESC LIMIT %[3]d) page`,
		ofGroup, groups, limit, before), args...)
	ids := strings.Fields(strings.Join(lists, " "))
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids[:min(len(ids), limit)], err
}
