package sqlstore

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
)

// Records returns all sequences, by name. It takes no lock.
func (s *Store) Records(ctx context.Context) ([]sequence.Record, error) {
	return s.selectRecords(ctx, s.db, "ORDER BY biz_tag")
}

// Record returns one sequence, or [store.ErrNotFound]. It takes no lock.
func (s *Store) Record(ctx context.Context, name string) (sequence.Record, error) {
	return s.record(ctx, s.db, name, "")
}

func (s *Store) record(ctx context.Context, from sqlx.QueryerContext, name, lock string) (sequence.Record, error) {
	found, err := s.selectRecords(ctx, from, "WHERE biz_tag = ?"+lock, name)
	if err != nil {
		return sequence.Record{}, err
	}
	if len(found) == 0 {
		return sequence.Record{}, store.NotFound(name)
	}
	return found[0], nil
}

// A Tx changes sequences, all or nothing. Its locks hold up reservations, so it
// must not wait for a person.
type Tx struct {
	store *Store
	tx    *sqlx.Tx
}

// SQL returns the transaction itself, for statements on other tables.
func (t *Tx) SQL() *sqlx.Tx { return t.tx }

// Transact runs work and commits if it returns nil. A fence that is due comes
// first, so that work sees counters which it can trust.
func (s *Store) Transact(ctx context.Context, work func(*Tx) error) error {
	if _, err := s.Check(ctx); err != nil && !errors.Is(err, store.ErrOtherServer) {
		return err
	}
	// Only a read inside the transaction is sure to come from the server that takes its writes.
	trustedWork := func(tx *sqlx.Tx) error {
		server, err := s.server(ctx, tx, "")
		if err != nil {
			return err
		}
		if server.Foreign() {
			return store.ErrOtherServer
		}
		return work(&Tx{store: s, tx: tx})
	}
	if err := s.inTransaction(ctx, "", trustedWork); !errors.Is(err, store.ErrOtherServer) {
		return err
	}
	if _, err := s.Fence(ctx, store.Fence{}); err != nil {
		return err
	}
	return s.inTransaction(ctx, "", trustedWork)
}

// Lock returns a sequence and keeps others from changing it, or returns
// [store.ErrNotFound].
func (t *Tx) Lock(ctx context.Context, name string) (sequence.Record, error) {
	return t.store.record(ctx, t.tx, name, t.store.dialect.ForUpdate)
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
	rows := slices.Repeat([]string{"(" + placeholders(len(writtenColumns)) + ")"}, len(records))
	_, err = t.store.update(ctx, t.tx, "INSERT INTO id_alloc ("+strings.Join(writtenColumns, ", ")+") VALUES "+strings.Join(rows, ", "), args...)
	return err
}

// Update overwrites a sequence that this transaction has locked.
func (t *Tx) Update(ctx context.Context, record sequence.Record) error {
	args, err := valuesOf(record)
	if err != nil {
		return err
	}
	_, err = t.store.update(ctx, t.tx, "UPDATE id_alloc SET "+strings.Join(writtenColumns[1:], " = ?, ")+" = ? WHERE biz_tag = ?", append(args[1:], record.Name)...)
	return err
}

// writtenColumns are those that a command writes, biz_tag first.
var writtenColumns = []string{
	"biz_tag", "max_id", "step", "max_step", "increment_by", "min_value", "max_value", "`cycle`", "fallback",
	"failover_gap", "description", "high_water", "generation", "had_fallback", "kind", "column_min", "column_max",
}

// valuesOf returns each record's values for writtenColumns.
func valuesOf(records ...sequence.Record) (args Args, err error) {
	for _, r := range records {
		if err := r.Validate(); err != nil {
			return nil, err
		}
		args = append(args, r.Name, r.MaxID, r.Step, r.MaxStep, r.IncrementBy, r.MinValue, r.MaxValue, r.Cycle, string(r.Fallback),
			r.FailoverGap, sql.NullString{String: r.Description, Valid: r.Description != ""}, r.HighWater, r.Generation, r.SharesIDSpace(),
			string(cmp.Or(r.Kind, sequence.KindSegments)), r.ColumnMin, r.ColumnMax)
	}
	return args, nil
}

// Delete removes a sequence, or returns [store.ErrNotFound].
func (t *Tx) Delete(ctx context.Context, name string) error {
	found, err := t.store.update(ctx, t.tx, "DELETE FROM id_alloc WHERE biz_tag = ?", name)
	if err == nil && !found {
		return store.NotFound(name)
	}
	return err
}
