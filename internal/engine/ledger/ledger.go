// Package ledger is the engine's record of runs, with their events and commands, their spending, projects and workers.
//
// It is all that servers share. A run's log is written for one worker at a time, through a [Lease] that
// a later claim voids. A log has no gaps and ends with one terminal event. Every command that was accepted
// is settled before that event.
package ledger

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base32"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/google/uuid"

	"wbbot/internal/store"
)

//go:embed migrations
var migrations embed.FS

// Errors that callers act on.
var (
	ErrNoRun         = errors.New("no such run")
	ErrNoProject     = errors.New("no such project")
	ErrProjectExists = errors.New("a project of that name exists")
	ErrBranchInUse   = errors.New("another unfinished run uses this branch")
	ErrSessionBusy   = errors.New("the session has a run that has not ended: send that a message, or wait for it")
	ErrNoSession     = errors.New("no such session")
	ErrEnded         = errors.New("the run has ended; start a new one")
	ErrGap           = errors.New("a batch of events leaves a gap")
	ErrTooMuch       = errors.New("the run's events pass a limit")
	ErrUploaded      = errors.New("the run's outcome has been uploaded already")
	ErrNoCommand     = errors.New("the run has no such command")
)

// Ledger reads and writes the record.
type Ledger struct {
	db           *store.DB
	watchers     watchers
	descriptions descriptions
}

// Open brings the tables up to date.
func Open(ctx context.Context, db *store.DB) (*Ledger, error) {
	l := &Ledger{db: db}
	if err := db.Migrate(ctx, "engine_ledger", migrations); err != nil {
		return nil, err
	}
	return l, l.nameKeyRuns(ctx)
}

var (
	idAlphabet = base32.NewEncoding("0123456789abcdefghijklmnopqrstuv")
	anyID      = regexp.MustCompile(`^wb[a-z]?_[a-z0-9]{24}$`)
)

// NewID returns prefix and 24 characters, which sort by age.
func NewID(prefix string) string {
	id := uuid.Must(uuid.NewV7())
	return prefix + idAlphabet.EncodeToString(id[:15])
}

// IsID reports whether text has the form of an ID.
func IsID(text string) bool { return anyID.MatchString(text) }

// idempotency makes a key fit any column. Keys of different callers never collide.
func idempotency(caller, key string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(caller+"\x00"+key)))
}

// now has the precision of the database.
func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
