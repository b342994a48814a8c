// Package gapless numbers documents 1, 2, 3 with no gap, as invoices need.
//
//	invoices, err := gapless.New("invoices", "INV-{yyyy}-{n:5}", zone)
//	...
//	number, err := invoices.Next(ctx, tx, shop, time.Now()) // INV-2026-00001
//
// The counter is a row in your own MySQL or MariaDB database, and moves inside
// your transaction. So a number is used up only if its document is committed.
//
// That has a price. The transactions of one scope run one after another, from
// Next until they end. And there is no fallback: without the database there is
// no number. Where gaps are allowed, a series of package allocator has neither limit.
//
// `idalloc migrate` creates the tables, and so does the SQL that
// `idalloc migrate --print-gapless` prints.
package gapless

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/numberformat"
)

// The sizes of the columns, in bytes. A server that is not strict would cut longer values short.
const (
	maxNameLength  = 128
	maxScopeLength = 255
)

// A Tx is an open transaction: a *sql.Tx, a *sqlx.Tx, or GORM's
// tx.Statement.ConnPool. A value that has no Commit and Rollback, such as a
// *sql.DB, is refused when it is used.
type Tx interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A Querier is what [Counter.Peek] reads from: a pool such as a *sql.DB, or a transaction.
type Querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// A Counter numbers one kind of document. It is safe for concurrent use: make
// one at start-up and keep it.
type Counter struct {
	name      string
	format    *numberformat.Format
	zone      *time.Location
	committed committedRows
}

// An Option changes a counter.
type Option func(*options)

type options struct {
	reset     string
	yearStart numberformat.YearStart
	err       error
}

// WithReset makes numbers start again each "month" or "year", or "never", where
// the format prints a finer date than that.
func WithReset(period string) Option { return func(o *options) { o.reset = period } }

// WithYearStart gives the first day of a fiscal year, such as time.April, 1. The
// format then needs {fy} or {fyyyy}, the year in which the fiscal year began, or
// {fy+1} or {fyyyy+1}. So INV/{fy}-{fy+1}/{n:5} gives INV/25-26/00001.
func WithYearStart(month time.Month, day int) Option {
	return func(o *options) { o.yearStart, o.err = numberformat.NewYearStart(month, day) }
}

// New returns a counter. It does not use the database.
//
// A format is text with the fields {yyyy}, {yy}, {mm}, {dd}, {scope}, and {n} or
// {n:5} for the number in five digits. Its finest date field sets how often
// numbers start again at 1, at midnight in zone. A format that could print one
// string twice is refused.
//
// The name's letter case is ignored. If a name's reset changes in mid-period,
// [Counter.Next] fails rather than count from 1 again.
func New(name, format string, zone *time.Location, with ...Option) (*Counter, error) {
	if len(name) > maxNameLength || sequence.ValidateName(name) != nil {
		return nil, fmt.Errorf("gapless: the name is %.140q: use 1 to %d bytes of text, with no space around them", name, maxNameLength)
	}
	c := &Counter{name: sequence.FoldName(name), zone: zone}
	if zone == nil {
		return nil, c.wrap(errors.New("the zone is nil: give time.UTC, or one from time.LoadLocation"))
	}
	var o options
	for _, option := range with {
		option(&o)
	}
	reset, err := numberformat.ParseReset(o.reset)
	if err = errors.Join(err, o.err); err == nil {
		c.format, err = numberformat.Parse(format, reset, o.yearStart)
	}
	if err != nil {
		return nil, c.wrap(err)
	}
	return c, nil
}

// Next takes the next number of a scope, in the period that holds t. Each scope,
// such as a tenant or a shop, counts on its own. Scopes are compared as bytes,
// and the empty one is as good as any.
//
// Other transactions that ask for this scope and period wait until tx ends. So
// call Next late in the transaction. It takes one round trip, or two for a
// period's first number, and leaves LAST_INSERT_ID() alone.
//
// After any error, roll tx back. If the error is [Retryable], run the whole
// transaction again.
func (c *Counter) Next(ctx context.Context, tx Tx, scope string, t time.Time) (string, error) {
	key, template, err := c.locate(scope, t)
	if err = cmp.Or(checkTx(tx), err); err != nil {
		return "", c.wrap(err)
	}
	// This is never repeated. After a deadlock the server has rolled tx back,
	// and a second statement would commit a number on its own.
	n, inserted, err := increment(ctx, tx, key, !c.committed.has(key))
	if err == nil && inserted {
		err = c.checkReset(ctx, tx, key, t)
	}
	if err != nil {
		return "", c.wrap(err)
	}
	c.committed.observe(key, tx, inserted)
	return template.Print(n), nil
}

// Peek returns what [Counter.Next] would, and takes nothing. Unless it is given a
// SERIALIZABLE transaction, it neither locks nor waits.
//
// Another transaction may take that number first. So show it, and never store it.
func (c *Counter) Peek(ctx context.Context, db Querier, scope string, t time.Time) (string, error) {
	key, template, err := c.locate(scope, t)
	if err != nil {
		return "", c.wrap(err)
	}
	n, err := last(ctx, db, key)
	if errors.Is(err, sql.ErrNoRows) {
		err = c.checkReset(ctx, db, key, t)
	}
	if err != nil {
		return "", c.wrap(err)
	}
	return template.Print(n + 1), nil
}

// StartAt makes first the first number of a scope, in the period that holds t.
// It is for moving in from another system, or for going on under another reset.
// Later periods start at 1.
//
// Calling it again with the same number changes nothing. It fails if the period
// has begun at another number, since moving it would leave a gap or repeat one.
func (c *Counter) StartAt(ctx context.Context, tx Tx, scope string, t time.Time, first int64) error {
	key, _, err := c.locate(scope, t)
	if err = cmp.Or(checkTx(tx), err); err != nil {
		return c.wrap(err)
	}
	if first < 1 {
		return c.wrap(fmt.Errorf("the first number is %d: give 1 or more", first))
	}
	began, err := begin(ctx, tx, key, first)
	if err != nil {
		return c.wrap(err)
	}
	c.committed.observe(key, tx, true)
	if began != first {
		return c.wrap(fmt.Errorf("period %s of scope %q began at %d, and cannot start again at %d", key.period, scope, began, first))
	}
	return nil
}

func checkTx(tx Tx) error {
	if _, ends := tx.(interface {
		Commit() error
		Rollback() error
	}); !ends {
		return fmt.Errorf("%T is no transaction, so a document that fails would leave a gap: pass the transaction that stores the document", tx)
	}
	return nil
}

// locate checks a call's arguments, and returns their row and the text around its numbers.
func (c *Counter) locate(scope string, t time.Time) (rowKey, numberformat.Template, error) {
	if len(scope) > maxScopeLength {
		return rowKey{}, numberformat.Template{}, fmt.Errorf("the scope has %d bytes: use at most %d", len(scope), maxScopeLength)
	}
	date := numberformat.DateOf(t, c.zone)
	template, err := c.format.Template(date, scope)
	return rowKey{c.name, scope, c.format.Period(date).String()}, template, err
}

func (c *Counter) wrap(err error) error {
	return fmt.Errorf("gapless counter %q: %w", c.name, explain(err))
}
