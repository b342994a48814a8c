package admindb

import (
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

// Records returns all sequences, by name. It takes no lock.
func (s *DB) Records(ctx context.Context) ([]sequence.Record, error) {
	return s.selectRecords(ctx, s.DB(), "ORDER BY biz_tag")
}

// Record returns one sequence, or [store.ErrNotFound]. It takes no lock.
func (s *DB) Record(ctx context.Context, name string) (sequence.Record, error) {
	return s.record(ctx, s.DB(), name, "")
}

func (s *DB) record(ctx context.Context, from sqlx.QueryerContext, name, lock string) (sequence.Record, error) {
	found, err := s.selectRecords(ctx, from, "WHERE biz_tag = ?"+lock, name)
	if err != nil {
		return sequence.Record{}, err
	}
	if len(found) == 0 {
		return sequence.Record{}, store.NotFound(name)
	}
	return found[0], nil
}

// selectRecords returns the records that a clause such as WHERE picks.
func (s *DB) selectRecords(ctx context.Context, from sqlx.QueryerContext, clause string, args ...any) (records []sequence.Record, err error) {
	var description sql.NullString
	var updateTime int64
	err = s.EachRow(ctx, from, sqlstore.Args{&description, &updateTime}, func(row sequence.Row) {
		records = append(records, sequence.Record{Row: row, Description: description.String, UpdateTime: updateTime})
	}, "SELECT "+sqlstore.RowColumns+", description, "+s.Dialect().UpdateTime+" FROM id_alloc "+clause, args...)
	return records, err
}

// A Tx changes sequences, all or nothing. Its locks hold up reservations, so it
// must not wait for a person.
type Tx struct {
	store *DB
	tx    *sqlx.Tx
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
		server, err := s.ReadServer(ctx, tx, "")
		if err != nil {
			return err
		}
		if server.Foreign() {
			return store.ErrOtherServer
		}
		return work(&Tx{store: s, tx: tx})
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
	return t.store.record(ctx, t.tx, name, t.store.Dialect().ForUpdate)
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
	records, err := t.placed(ctx, records)
	if err != nil {
		return err
	}
	args, err := valuesOf(records...)
	if err != nil {
		return err
	}
	rows := slices.Repeat([]string{"(" + sqlstore.Placeholders(len(writtenColumns)) + ")"}, len(records))
	_, err = t.store.Write(ctx, t.tx, "INSERT INTO id_alloc ("+strings.Join(writtenColumns, ", ")+") VALUES "+strings.Join(rows, ", "), args...)
	return err
}

// Update overwrites a sequence that this transaction has locked.
func (t *Tx) Update(ctx context.Context, record sequence.Record) error {
	args, err := valuesOf(record)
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
var writtenColumns = strings.Split(sqlstore.RowColumns+", description", ", ")

// valuesOf returns each record's values for writtenColumns.
func valuesOf(records ...sequence.Record) (args sqlstore.Args, err error) {
	for _, r := range records {
		if err := r.Validate(); err != nil {
			return nil, err
		}
		args = append(append(args, sqlstore.RowValues(r.Row)...), sql.NullString{String: r.Description, Valid: r.Description != ""})
	}
	return args, nil
}
