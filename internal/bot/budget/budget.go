// Package budget keeps runs within the day's limits. A run reserves its whole
// limit before it starts, in a transaction, so runs that start together, on any
// number of servers, cannot together pass a limit. Days are UTC.
package budget

import (
	"context"
	"database/sql"
	"embed"
	"math"
	"time"

	"wbbot/internal/github/ghref"
	"wbbot/internal/store"
)

//go:embed migrations
var migrations embed.FS

// Micros are millionths of a dollar, which add up exactly.
type Micros int64

// FromUSD converts dollars.
func FromUSD(usd float64) Micros { return Micros(math.Round(min(usd, 1e9) * 1e6)) }

// USD converts to dollars.
func (m Micros) USD() float64 { return float64(m) / 1e6 }

// Budget is what has been reserved and spent.
type Budget struct {
	// Keys, if it is set, counts towards the server's limit, [Budget.Today] and [Budget.Days].
	Keys Keys

	db *store.DB
}

// Open brings the tables up to date.
func Open(ctx context.Context, db *store.DB) (*Budget, error) {
	return &Budget{db: db}, db.Migrate(ctx, "budget", migrations)
}

// Scope is whose limit it is.
type Scope string

// The scopes of a day's limit.
const (
	Server       Scope = "server"
	Repo         Scope = "repository"
	Unasked      Scope = "unasked"       // a repository's runs that started by themselves, which get half of its limit
	Outsiders    Scope = "outsiders"     // the runs of all outsiders, which get a quarter of the server's
	OutsiderRuns Scope = "outsider runs" // not money, but [OutsiderRunsPerDay]
)

// OutsiderRunsPerDay is how many runs outsiders can start in one repository, whatever they cost.
const OutsiderRunsPerDay = 20

// Claim asks for room for one run.
type Claim struct {
	RunID     string
	Repo      ghref.Repo
	Login     string
	Workbench string
	Unasked   bool
	Outsider  bool
	At        time.Time

	Amount Micros
	// An Elastic claim is lowered to what is left of the day's budget, down to a tenth of Amount.
	Elastic bool
	// A Patient claim is never refused: it waits for a day with room. It also waits while half of the server's day is taken.
	Patient bool

	RepoDay, ServerDay Micros
}

// Decision is the answer to a [Claim].
type Decision struct {
	Admitted bool
	Lowered  Micros // what an elastic claim got, if that is less than it asked for
	// Wait is set when only other runs' reservations are in the way, which are released when the runs end, or when
	// the claim is patient.
	Wait bool
	// The limit that is in the way, and how much of it is not yet spent.
	Scope       Scope
	Limit, Left Micros
}

func day(at time.Time) string { return at.UTC().Format(time.DateOnly) }

// Reserve admits a run if there is room for it. Asking again for an admitted run changes nothing.
func (b *Budget) Reserve(ctx context.Context, tx *sql.Tx, c Claim) (Decision, error) {
	if c.Outsider {
		if full, err := outsidersHaveHadTheirRuns(ctx, tx, c); full || err != nil {
			return Decision{Scope: OutsiderRuns}, err
		}
	}
	decision := Decision{Admitted: true}
	for least, asked := max(1, c.Amount/10), c.Amount; c.Amount > 0; c.Amount = decision.Left {
		var err error
		if decision, err = b.decide(ctx, tx, c); err == nil && decision.Admitted {
			if c.Amount < asked {
				decision.Lowered = c.Amount
			}
			break
		}
		if err != nil || decision.Wait || !c.Elastic || decision.Left < least {
			decision.Wait = decision.Wait || c.Patient
			return decision, err
		}
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO spending (run_id, day, repo_id, repository, login, workbench, quiet, outsider, reserved)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT DO NOTHING`,
		c.RunID, day(c.At), c.Repo.ID, c.Repo.FullName(), c.Login, c.Workbench, c.Unasked, c.Outsider, c.Amount)
	return decision, err
}

// lockDay makes other admissions of the day wait until tx ends.
func lockDay(ctx context.Context, tx *sql.Tx, at time.Time) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO spending_days (day, admissions) VALUES ($1, 1)
		ON CONFLICT (day) DO UPDATE SET admissions = spending_days.admissions + 1`, day(at))
	return err
}

func outsidersHaveHadTheirRuns(ctx context.Context, tx *sql.Tx, c Claim) (full bool, err error) {
	if err := lockDay(ctx, tx, c.At); err != nil {
		return false, err
	}
	err = tx.QueryRowContext(ctx, `SELECT COUNT(*) >= $4 FROM spending WHERE day = $1 AND run_id <> $2 AND repo_id = $3 AND outsider`,
		day(c.At), c.RunID, c.Repo.ID, OutsiderRunsPerDay).Scan(&full)
	return full, err
}

func (b *Budget) decide(ctx context.Context, tx *sql.Tx, c Claim) (Decision, error) {
	if err := lockDay(ctx, tx, c.At); err != nil {
		return Decision{}, err
	}
	byKeys, err := b.spentByKeys(ctx, tx, c.At)
	if err != nil {
		return Decision{}, err
	}
	limits := []Decision{{Scope: Server, Limit: c.ServerDay}, {Scope: Repo, Limit: c.RepoDay}}
	if c.Unasked {
		limits = append(limits, Decision{Scope: Unasked, Limit: c.RepoDay / 2})
	}
	if c.Outsider {
		limits = append(limits, Decision{Scope: Outsiders, Limit: c.ServerDay / 4})
	}
	decision := Decision{Admitted: true}
	for _, limit := range limits {
		var spent, committed Micros
		err := tx.QueryRowContext(ctx, `
			SELECT COALESCE(SUM(spent), 0), COALESCE(SUM(CASE WHEN reserved > spent THEN reserved ELSE spent END), 0)
			FROM spending WHERE day = $1 AND run_id <> $2 AND ($3 OR repo_id = $4) AND ($5 OR quiet) AND ($6 OR outsider)`,
			day(c.At), c.RunID, limit.Scope == Server || limit.Scope == Outsiders, c.Repo.ID, limit.Scope != Unasked, limit.Scope != Outsiders,
		).Scan(&spent, &committed)
		if limit.Scope == Server {
			spent, committed = spent+byKeys, committed+byKeys
		}
		limit.Left = max(0, limit.Limit-spent)
		if err != nil || c.Amount > limit.Left {
			return limit, err
		}
		if committed+c.Amount > limit.Limit || c.Patient && limit.Scope == Server && committed >= limit.Limit/2 {
			decision, decision.Wait = limit, true
		}
	}
	return decision, nil
}

// Usage is what one or more runs have consumed.
type Usage struct {
	Tokens    int64
	Spent     Micros
	Estimated bool // some of it was charged for a model whose price is not known
}

// Plus adds up two usages.
func (u Usage) Plus(other Usage) Usage {
	return Usage{Tokens: u.Tokens + other.Tokens, Spent: u.Spent + other.Spent, Estimated: u.Estimated || other.Estimated}
}
