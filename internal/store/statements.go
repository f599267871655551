package store

import (
	"context"
	"database/sql/driver"
	"errors"
)

// mostStatements bounds what a connection keeps, as some queries hold their values.
const mostStatements = 48

// keepingConnector makes SQLite connections that keep their prepared statements, as pgx's do.
// Parsing a statement takes longer than running it, and River's cannot be prepared from outside.
type keepingConnector struct{ driver.Connector }

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func (k keepingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := k.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &keepingConn{sqliteConn: conn.(sqliteConn), idle: map[string]statement{}}, nil
}

// keepingConn needs no lock: database/sql holds the connection's own around every call.
type keepingConn struct {
	sqliteConn
	idle map[string]statement // one whose rows are open is not here
}

// PrepareContext is how database/sql runs every query, given a connection that cannot run one directly.
func (c *keepingConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if kept, found := c.idle[query]; found {
		delete(c.idle, query)
		return borrowed{kept, query, c}, nil
	}
	prepared, err := c.sqliteConn.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	return borrowed{prepared.(statement), query, c}, nil
}

func (c *keepingConn) forget() (err error) {
	for _, kept := range c.idle {
		err = errors.Join(err, kept.Close())
	}
	clear(c.idle)
	return err
}

func (c *keepingConn) Close() error {
	err := c.forget()
	c.idle = nil
	return errors.Join(err, c.sqliteConn.Close())
}

// borrowed is a statement that goes back to its connection when it is closed.
type borrowed struct {
	statement
	query string
	conn  *keepingConn
}

func (b borrowed) Close() (err error) {
	if _, twin := b.conn.idle[b.query]; twin || b.conn.idle == nil {
		return b.statement.Close()
	}
	if len(b.conn.idle) == mostStatements {
		err = b.conn.forget()
	}
	b.conn.idle[b.query] = b.statement
	return err
}
