package admindb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// Records returns all sequences, by name, but for the rows of dropped ones. It takes no lock.
func (s *DB) Records(ctx context.Context) ([]sequence.Record, error) {
	return s.recordsWhere(ctx, sqlstore.NotDropped)
}

// recordsWhere returns the records that meet a condition, by name, however many they are.
func (s *DB) recordsWhere(ctx context.Context, condition string, args ...any) ([]sequence.Record, error) {
	var pages [][]sequence.Record
	err := sqlstore.InPages("biz_tag", func(page sqlstore.Page) (int, string, error) {
		records, err := s.selectRecords(ctx, s.DB(), "WHERE "+condition+" AND "+page.Clause, slices.Concat(args, page.Args)...)
		if len(records) == 0 {
			return 0, "", err
		}
		pages = append(pages, records)
		return len(records), records[len(records)-1].Name, err
	})
	return slices.Concat(pages...), err
}

// Record returns one sequence, or [store.ErrNotFound]. It takes no lock.
func (s *DB) Record(ctx context.Context, name string) (sequence.Record, error) {
	found, err := s.selectRecords(ctx, s.DB(), "WHERE biz_tag = ?", name)
	if err == nil && len(found) == 0 {
		err = s.NotFound(ctx, name)
	}
	return theOne(name, found, err)
}

func theOne(name string, found []sequence.Record, err error) (sequence.Record, error) {
	if len(found) == 0 || err != nil {
		return sequence.Record{}, cmp.Or(err, store.NotFound(name))
	}
	return found[0], nil
}

// selectRecords returns the records that a clause such as WHERE picks.
func (s *DB) selectRecords(ctx context.Context, from sqlx.QueryerContext, clause string, args ...any) (records []sequence.Record, err error) {
	err = s.eachRecord(ctx, from, func(r sequence.Record, _ bool) { records = append(records, r) }, clause, args...)
	return records, err
}

// eachRecord visits the records that a clause picks, and says whether each is [sqlstore.InStep].
func (s *DB) eachRecord(ctx context.Context, from sqlx.QueryerContext, visit func(r sequence.Record, inStep bool), clause string, args ...any) error {
	var description sql.NullString
	var updateTime int64
	var inStep bool
	return s.EachRow(ctx, from, sqlstore.Args{&description, &updateTime, &inStep}, func(row sequence.Row) {
		visit(sequence.Record{Row: row, Description: description.String, UpdateTime: updateTime}, inStep)
	}, "SELECT "+sqlstore.RowColumns+", description, "+s.Dialect().UpdateTime+", "+sqlstore.InStep+" FROM id_alloc "+clause, args...)
}

// A Tx changes sequences, all or nothing. Its locks hold up reservations, so it
// must not wait for a person.
type Tx struct {
	store *DB
	tx    *sqlx.Tx
	// server stays as it is, since the transaction has a lock on it. Each write carries its epoch as a
	// value: a replica that runs the statement itself would work an expression out from its own rows.
	server store.Server
}

// SQL returns the transaction itself, for statements on other tables.
func (t *Tx) SQL() *sqlx.Tx { return t.tx }

// Transact runs work and commits if it returns nil. A fence that is due comes
// first, so that work sees counters which it can trust.
func (s *DB) Transact(ctx context.Context, work func(*Tx) error) error {
	if _, err := s.Check(ctx); err != nil && !errors.Is(err, store.ErrOtherServer) {
		return err
	}
	// Only a read inside the transaction is sure to come from the server that takes its writes.
	trustedWork := func(tx *sqlx.Tx) error {
		server, err := s.ShareServer(ctx, tx)
		if err != nil {
			return err
		}
		return work(&Tx{store: s, tx: tx, server: server})
	}
	if err := s.InTransaction(ctx, "", trustedWork); !errors.Is(err, store.ErrOtherServer) {
		return err
	}
	if _, err := s.Fence(ctx, store.Fence{}); err != nil {
		return err
	}
	return s.InTransaction(ctx, "", trustedWork)
}

// Lock returns a sequence and keeps others from changing it, or returns
// [store.ErrNotFound].
func (t *Tx) Lock(ctx context.Context, name string) (sequence.Record, error) {
	found, err := t.LockMany(ctx, []string{name})
	return theOne(name, found, err)
}

// Insert adds a sequence, or returns [store.ErrExists].
func (t *Tx) Insert(ctx context.Context, record sequence.Record) error {
	err := t.insert(ctx, []sequence.Record{record})
	if errors.Is(err, store.ErrExists) {
		return fmt.Errorf("%w: %q; see it with `idalloc show`, or choose another name", store.ErrExists, record.Name)
	}
	return err
}

func (t *Tx) insert(ctx context.Context, records []sequence.Record) error {
	records, err := t.placed(records)
	if err != nil {
		return err
	}
	args, err := t.valuesOf(records...)
	if err != nil {
		return err
	}
	rows := slices.Repeat([]string{"(" + sqlstore.Placeholders(len(writtenColumns)) + ")"}, len(records))
	_, err = t.store.Write(ctx, t.tx, "INSERT INTO id_alloc ("+strings.Join(writtenColumns, ", ")+") VALUES "+strings.Join(rows, ", "), args...)
	return err
}

// Update overwrites a sequence that this transaction has locked.
func (t *Tx) Update(ctx context.Context, record sequence.Record) error {
	args, err := t.valuesOf(record)
	if err != nil {
		return err
	}
	_, err = t.store.Write(ctx, t.tx, "UPDATE id_alloc SET "+strings.Join(writtenColumns[1:], " = ?, ")+" = ? WHERE biz_tag = ?", append(args[1:], record.Name)...)
	return err
}

// Delete removes a sequence, or returns [store.ErrNotFound].
func (t *Tx) Delete(ctx context.Context, name string) error {
	found, err := t.store.Write(ctx, t.tx, "DELETE FROM id_alloc WHERE biz_tag = ?", name)
	if err == nil && !found {
		return store.NotFound(name)
	}
	return err
}

// writtenColumns are those that a command writes, biz_tag first.
var writtenColumns = strings.Split(sqlstore.RowColumns+", description, server_epoch", ", ")

// valuesOf returns each record's values for writtenColumns.
func (t *Tx) valuesOf(records ...sequence.Record) (args sqlstore.Args, err error) {
	for _, r := range records {
		if err := r.Validate(); err != nil {
			return nil, err
		}
		args = append(append(args, sqlstore.RowValues(r.Row)...), sql.NullString{String: r.Description, Valid: r.Description != ""}, t.server.Epoch)
	}
	return args, nil
}
