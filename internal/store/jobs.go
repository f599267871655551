package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"
)

// Jobs is a River client whose jobs are inserted in a [DB.Tx].
type Jobs struct {
	*river.Client[*sql.Tx]

	db    *DB
	added chan string // names of queues; nil on PostgreSQL, which notifies by itself
}

// NewJobs migrates River's tables and returns a client that has not been started.
func (db *DB) NewJobs(ctx context.Context, config *river.Config) (*Jobs, error) {
	jobs := &Jobs{db: db}
	var driver riverdriver.Driver[*sql.Tx]
	if db.postgres != nil {
		driver = riverdatabasesql.NewWithPgxListener(db.writer, db.postgres)
	} else {
		jobs.added = make(chan string, 256)
		driver = soleDriver{riversqlite.New(db.writer), jobs.added}
	}
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: config.Logger})
	if err != nil {
		return nil, err
	}
	err = db.exclusively(ctx, func() error {
		_, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("migrate the job tables: %w", err)
	}
	jobs.Client, err = river.NewClient(driver, config)
	return jobs, err
}

// Add has a job worked once tx commits.
func (j *Jobs) Add(ctx context.Context, tx *sql.Tx, queue string, job river.JobArgs) error {
	j.db.AfterCommit(tx, func() {
		select {
		case j.added <- queue:
		default: // River's own poll finds it
		}
	})
	_, err := j.InsertTx(ctx, tx, job, &river.InsertOpts{Queue: queue})
	return err
}

// soleDriver is River's for SQLite, where one process adds and works all jobs. River's own listener
// would look in the database 20 times a second, and double what an idle server costs.
type soleDriver struct {
	*riversqlite.Driver

	added <-chan string
}

func (d soleDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return soleListener{d.Driver.GetListener(params), d.added}
}

// SupportsListenNotify spares River writing notifications that nobody reads.
func (soleDriver) SupportsListenNotify() bool { return false }

type soleListener struct {
	riverdriver.Listener

	added <-chan string
}

func (l soleListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case queue := <-l.added:
		return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue": %q}`, queue)}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
