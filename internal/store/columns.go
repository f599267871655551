package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"time"
)

// Codec is both a query argument and a scan target.
type Codec interface {
	driver.Valuer
	sql.Scanner
}

// JSON reads or writes *value as JSON in a TEXT column.
func JSON[T any](value *T) Codec { return jsonColumn[T]{value} }

type jsonColumn[T any] struct{ value *T }

func (c jsonColumn[T]) Value() (driver.Value, error) {
	encoded, err := json.Marshal(c.value)
	return string(encoded), err
}

func (c jsonColumn[T]) Scan(src any) error {
	var encoded sql.Null[[]byte]
	if err := encoded.Scan(src); err != nil || !encoded.Valid {
		return err
	}
	return json.Unmarshal(encoded.V, c.value)
}

// Time reads or writes *t as Unix milliseconds in a BIGINT column. The zero time is NULL.
func Time(t *time.Time) Codec { return timeColumn{t} }

type timeColumn struct{ t *time.Time }

func (c timeColumn) Value() (driver.Value, error) {
	return sql.NullInt64{Int64: c.t.UnixMilli(), Valid: !c.t.IsZero()}.Value()
}

func (c timeColumn) Scan(src any) error {
	var millis sql.NullInt64
	if err := millis.Scan(src); err != nil {
		return err
	}
	*c.t = time.Time{}
	if millis.Valid {
		*c.t = time.UnixMilli(millis.Int64).UTC()
	}
	return nil
}
