package ledger

import (
	"fmt"
	"strings"

	"wbbot/internal/store"
	"wbbot/internal/workbenches"
)

// Filter picks runs. Apart from Repositories, an empty field picks all.
type Filter struct {
	Repositories []string // a key's globs; runs without a repository always pass
	Project      string   // a slug
	Session      string
	Statuses     []workbenches.Status
	Before       string // a run's ID
	LatestOnly   bool   // of each session
	// ByKey picks only runs that were started with a key. It takes the place of Repositories and Project.
	ByKey *KeyFilter
}

// KeyFilter picks among the runs that were started with a key.
type KeyFilter struct {
	RepoIDs   []int64
	Workbench string // empty for any
}

// grouping returns the table of the groups that the filter picks from, and the two columns that, beside status, make a group.
func (f Filter) grouping() (table, repository, column string) {
	if f.ByKey != nil {
		return `engine_key_groups`, `repo_id`, `key_workbench`
	}
	return `engine_run_counts`, `repository`, `project`
}

// filteredColumns are all that a filter looks at.
const filteredColumns = `id, session, repository, repo_id, project, key_workbench, status`

// arguments are a query's, gathered as its text is written.
type arguments []any

// bind returns the placeholder for a value.
func (a *arguments) bind(value string) string {
	*a = append(*a, value)
	return fmt.Sprintf("$%d", len(*a))
}

func bindAll[Text ~string](args *arguments, values []Text) string {
	placeholders := make([]string, len(values))
	for i, value := range values {
		placeholders[i] = args.bind(string(value))
	}
	return strings.Join(placeholders, ", ")
}

var globToLike = strings.NewReplacer("*", "%", "_", "!_")

// groups is the condition on the columns that make a group. It fits both runs and their groups.
func (f Filter) groups(args *arguments) string {
	where := f.origin(args)
	if len(f.Statuses) > 0 {
		where += ` AND status IN (` + bindAll(args, f.Statuses) + `)`
	}
	return where
}

func (f Filter) origin(args *arguments) string {
	if f.ByKey != nil {
		return `repo_id IN (` + store.List(f.ByKey.RepoIDs) + `) AND key_workbench IS NOT NULL AND ` + args.bind(f.ByKey.Workbench) + ` IN ('', key_workbench)`
	}
	covered := []string{`repository = ''`}
	for _, glob := range f.Repositories {
		covered = append(covered, `repository LIKE `+args.bind(globToLike.Replace(glob))+` ESCAPE '!'`)
	}
	where := `(` + strings.Join(covered, ` OR `) + `)`
	if f.Project != "" {
		where += ` AND project = ` + args.bind(f.Project)
	}
	return where
}
