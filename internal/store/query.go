package store

import (
	"context"
	"database/sql"
	"strconv"
)

// Querier reads from the database; *DB and *sql.Tx are both one.
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Row is one result row; *sql.Row and *sql.Rows are both one.
type Row interface {
	Scan(dest ...any) error
}

// All runs query and scans each of its rows.
func All[T any](ctx context.Context, q Querier, scan func(Row) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// Column scans a row of one plain column, for [All].
func Column[T any](row Row) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// Document scans a row of one [JSON] column, for [All].
func Document[T any](row Row) (value T, err error) {
	err = row.Scan(JSON(&value))
	return value, err
}

// Changed runs a statement and reports whether it touched a row.
func Changed(ctx context.Context, tx *sql.Tx, statement string, args ...any) (bool, error) {
	result, err := tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// List spells out IDs for IN (…), as the two databases share no type for a list.
func List(ids []int64) string {
	list := []byte("NULL")
	for _, id := range ids {
		list = strconv.AppendInt(append(list, ','), id, 10)
	}
	return string(list)
}
