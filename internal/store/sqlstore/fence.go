package sqlstore

import (
	"context"
	"database/sql/driver"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// fenceBatch keeps each statement of a fence well inside the read timeout.
const fenceBatch = 250

// Fence implements [store.Store]. The lock on id_server makes it happen once.
func (s *Store) Fence(ctx context.Context, fence store.Fence) (applied bool, err error) {
	err = s.inTransaction(ctx, s.dialect.BeforeFence, func(tx *sqlx.Tx) error {
		server, err := s.server(ctx, tx, s.dialect.ForUpdate)
		if err != nil {
			return err
		}
		workers, now, err := s.workers(ctx, tx, s.dialect.ForUpdate)
		if err != nil || !fence.Applies(server, workers) {
			return err
		}
		if err := s.fenceRows(ctx, tx, fence); err != nil {
			return err
		}
		if err := s.fenceWorkers(ctx, tx, fence, workers, now.Unix()); err != nil {
			return err
		}
		applied, err = s.update(ctx, tx,
			"UPDATE id_server SET server = ?, fences = fences + 1, fenced_at = ? WHERE id = 1", server.Answering, now.Unix())
		return err
	})
	return applied && err == nil, err
}

func (s *Store) fenceRows(ctx context.Context, tx *sqlx.Tx, fence store.Fence) error {
	var rows []sequence.Row
	if err := tx.SelectContext(ctx, &rows, s.SQL("SELECT "+rowColumns+" FROM id_alloc"+s.dialect.ForUpdate)); err != nil {
		return s.Explain(err)
	}
	moved := rows[:0]
	for _, row := range rows {
		if next := fence.MoveRow(row, rand.Float64()); next != row {
			moved = append(moved, next)
		}
	}
	for batch := range slices.Chunk(moved, fenceBatch) {
		var maxIDs, highWaters, names Args
		for _, row := range batch {
			maxIDs = append(maxIDs, row.Name, row.MaxID)
			highWaters = append(highWaters, row.Name, row.HighWater)
			names = append(names, row.Name)
		}
		value := valueByKey("biz_tag", len(batch))
		if _, err := s.update(ctx, tx, "UPDATE id_alloc SET max_id = "+value+", high_water = "+value+
			" WHERE biz_tag IN ("+placeholders(len(batch))+")", slices.Concat(maxIDs, highWaters, names)...); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) fenceWorkers(ctx context.Context, tx *sqlx.Tx, fence store.Fence, workers []store.Worker, now int64) error {
	for batch := range slices.Chunk(workers, fenceBatch) {
		var args Args
		for _, worker := range batch {
			args = append(args, worker.ID, fence.MoveWorker(worker, now).Until)
		}
		if _, err := s.update(ctx, tx, "UPDATE id_worker SET token = NULL, `until` = "+valueByKey("worker", len(batch))+
			" WHERE worker BETWEEN ? AND ?", append(args, batch[0].ID, batch[len(batch)-1].ID)...); err != nil {
			return err
		}
	}
	return nil
}

func valueByKey(key string, rows int) string {
	return "CASE " + key + strings.Repeat(" WHEN ? THEN ?", rows) + " END"
}

// inTransaction commits if work succeeds. The connection is closed afterwards:
// under completion_type=CHAIN it would sit in a new transaction, where a later
// reservation would never be committed.
func (s *Store) inTransaction(ctx context.Context, prepare string, work func(*sqlx.Tx) error) error {
	conn, err := s.db.Connx(ctx)
	if err != nil {
		return s.Explain(err)
	}
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	if prepare != "" {
		if _, err := conn.ExecContext(ctx, prepare); err != nil {
			return s.Explain(err)
		}
	}
	tx, err := conn.BeginTxx(ctx, nil)
	if err != nil {
		return s.Explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return s.Explain(tx.Commit())
}
