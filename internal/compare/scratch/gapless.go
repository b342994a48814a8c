package scratch

import (
	"context"
	"database/sql"
	"strings"

	"github.com/idalloc/idalloc/migrations"
)

// gaplessTables starts the name of both tables of package gapless.
const gaplessTables = "id_gapless"

// CreateGapless makes scratch copies of the tables of package gapless, the first time that it is called.
func (db *DB) CreateGapless(ctx context.Context) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.created[db.prefix+gaplessTables] {
		return nil
	}
	script, err := migrations.FS.ReadFile("mysql/00007_gapless.sql")
	if err != nil {
		return err
	}
	for statement := range strings.SplitSeq(strings.TrimSpace(string(script)), ";\n") {
		if err := db.Exec(ctx, db.redirect(statement)); err != nil {
			return err
		}
	}
	db.created[db.prefix+gaplessTables] = true
	return nil
}

func (db *DB) redirect(statement string) string {
	return strings.ReplaceAll(statement, gaplessTables, db.prefix+gaplessTables)
}

// Tx is a transaction in which package gapless reaches the scratch tables, and never the user's.
type Tx struct {
	*sql.Tx
	db *DB
}

// ExecContext implements gapless.Tx.
func (tx Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	return tx.Tx.ExecContext(ctx, tx.db.redirect(query), args...)
}

// QueryRowContext implements gapless.Tx.
func (tx Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return tx.Tx.QueryRowContext(ctx, tx.db.redirect(query), args...)
}

// Transact runs work in a transaction on the process's pool, and commits it if work succeeds.
func (p *Process) Transact(ctx context.Context, work func(Tx) error) error {
	pool, err := p.SQL()
	if err != nil {
		return err
	}
	tx, err := pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // sends nothing after a commit
	if err := work(Tx{tx, p.db}); err != nil {
		return err
	}
	return tx.Commit()
}
