package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store"
)

func (s *Store) selectRecords() string {
	return "SELECT " + rowColumns + ", COALESCE(description, '') AS description, " + s.dialect.UpdateTime + " AS update_time FROM id_alloc"
}

// Records returns all sequences, by name. It takes no lock.
func (s *Store) Records(ctx context.Context) ([]store.Record, error) {
	var records []store.Record
	err := s.db.SelectContext(ctx, &records, s.SQL(s.selectRecords()+" ORDER BY biz_tag"))
	return records, s.Explain(err)
}

// Record returns one sequence, or [store.ErrNotFound]. It takes no lock.
func (s *Store) Record(ctx context.Context, name string) (store.Record, error) {
	return s.record(ctx, s.db, name, "")
}

func (s *Store) record(ctx context.Context, from sqlx.QueryerContext, name, lock string) (store.Record, error) {
	var record store.Record
	err := sqlx.GetContext(ctx, from, &record, s.SQL(s.selectRecords()+" WHERE biz_tag = ?"+lock), name)
	if errors.Is(err, sql.ErrNoRows) {
		return record, store.NotFound(name)
	}
	return record, s.Explain(err)
}

// A Tx changes sequences, all or nothing. Its locks hold up reservations, so it
// must not wait for a person.
type Tx struct {
	store *Store
	tx    *sqlx.Tx
}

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
		return work(&Tx{s, tx})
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
func (t *Tx) Lock(ctx context.Context, name string) (store.Record, error) {
	return t.store.record(ctx, t.tx, name, t.store.dialect.ForUpdate)
}

// Insert adds a sequence, or returns [store.ErrExists].
func (t *Tx) Insert(ctx context.Context, record store.Record) error {
	err := t.write(ctx, "INSERT INTO id_alloc (max_id, step, max_step, increment_by, min_value, max_value, `cycle`, fallback, "+
		"failover_gap, description, high_water, generation, had_fallback, biz_tag) VALUES ("+placeholders(14)+")", record)
	if errors.Is(err, store.ErrExists) {
		return fmt.Errorf("%w: %q; see it with `idalloc show`, or choose another name", store.ErrExists, record.Name)
	}
	return err
}

// Update overwrites a sequence that this transaction has locked.
func (t *Tx) Update(ctx context.Context, record store.Record) error {
	return t.write(ctx, "UPDATE id_alloc SET max_id = ?, step = ?, max_step = ?, increment_by = ?, min_value = ?, max_value = ?, "+
		"`cycle` = ?, fallback = ?, failover_gap = ?, description = ?, high_water = ?, generation = ?, had_fallback = ? WHERE biz_tag = ?", record)
}

func (t *Tx) write(ctx context.Context, statement string, r store.Record) error {
	if err := r.Validate(); err != nil {
		return err
	}
	description := sql.NullString{String: r.Description, Valid: r.Description != ""}
	_, err := t.store.update(ctx, t.tx, statement, r.MaxID, r.Step, r.MaxStep, r.IncrementBy, r.MinValue, r.MaxValue,
		r.Cycle, string(r.Fallback), r.FailoverGap, description, r.HighWater, r.Generation, r.SharesIDSpace(), r.Name)
	return err
}

// Delete removes a sequence, or returns [store.ErrNotFound].
func (t *Tx) Delete(ctx context.Context, name string) error {
	found, err := t.store.update(ctx, t.tx, "DELETE FROM id_alloc WHERE biz_tag = ?", name)
	if err == nil && !found {
		return store.NotFound(name)
	}
	return err
}
