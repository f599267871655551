package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"wbbot/internal/store"
	"wbbot/internal/store/storetest"
)

func migrations(statements ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for i, statement := range statements {
		files[fmt.Sprintf("migrations/%05d_step.sql", i+1)] = &fstest.MapFile{Data: []byte("-- +goose Up\n" + statement + ";")}
	}
	return files
}

const notes = `CREATE TABLE notes (id BIGINT PRIMARY KEY, at BIGINT, doc TEXT)`

func TestValuesSurviveAndFailedTransactionsDoNot(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		if err := db.Migrate(t.Context(), "notes", migrations(notes)); err != nil {
			t.Fatal(err)
		}
		text, at, failure := "NUL \x00, quote ' and 😀", time.UnixMilli(1.8e12).UTC(), errors.New("changed my mind")
		for id, outcome := range []error{nil, failure} {
			err := db.Tx(t.Context(), func(tx *sql.Tx) error {
				_, err := tx.Exec(`INSERT INTO notes VALUES ($1, $2, $3)`, id, store.Time(&at), store.JSON(&text))
				return errors.Join(err, outcome)
			})
			if !errors.Is(err, outcome) {
				t.Fatal(err)
			}
		}
		got, err := store.All(t.Context(), db, func(row store.Row) (string, error) {
			var text string
			var at time.Time
			err := row.Scan(store.JSON(&text), store.Time(&at))
			return fmt.Sprint(text, at), err
		}, `SELECT doc, at FROM notes WHERE id IN (`+store.List([]int64{0, 1})+`) OR id IN (`+store.List(nil)+`)`)
		if err != nil || len(got) != 1 || got[0] != fmt.Sprint(text, at) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestMigrationsGoOnlyForward(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		older, newer := migrations(notes), migrations(notes, `ALTER TABLE notes ADD COLUMN more TEXT`)
		err := errors.Join(db.Migrate(t.Context(), "notes", older), db.Migrate(t.Context(), "notes", newer),
			db.Migrate(t.Context(), "other", migrations(`CREATE TABLE other (id BIGINT)`)))
		if err != nil {
			t.Fatal(err)
		}
		if err := db.Migrate(t.Context(), "notes", older); !errors.Is(err, store.ErrNewerSchema) {
			t.Errorf("an older release got %v", err)
		}
	})
}

func TestReplicasThatStartTogetherMigrateOnce(t *testing.T) {
	location := storetest.Postgres(t)
	var all sync.WaitGroup
	for range 4 {
		db := storetest.Open(t, location)
		all.Go(func() {
			if err := db.Migrate(t.Context(), "notes", migrations(notes)); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestAQueryRunsAfreshEachTime(t *testing.T) {
	db := storetest.Open(t, storetest.SQLite(t))
	if err := db.Migrate(t.Context(), "notes", migrations(notes, `INSERT INTO notes (id) VALUES (1), (2), (3)`)); err != nil {
		t.Fatal(err)
	}
	const above = `SELECT id FROM notes WHERE id > $1 ORDER BY id`
	var got []string
	err := db.Tx(t.Context(), func(tx *sql.Tx) error {
		_, err := store.All(t.Context(), tx, func(row store.Row) (outer int, err error) {
			if err := row.Scan(&outer); err != nil {
				return 0, err
			}
			for n := range 100 { // more statements than a connection keeps
				if _, err := tx.Exec(fmt.Sprint(`UPDATE notes SET at = `, n)); err != nil {
					return 0, err
				}
			}
			var first int // leaves rows unread
			_ = tx.QueryRow(above, outer).Scan(&first)
			inner, err := store.All(t.Context(), tx, store.Column[int], above, outer)
			got = append(got, fmt.Sprint(outer, first, inner))
			return outer, err
		}, above, 0)
		return err
	})
	if fmt.Sprint(got) != "[1 2 [2 3] 2 3 [3] 3 0 []]" || err != nil {
		t.Errorf("a query within itself gave %q, %v", got, err)
	}
}
