package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store"
)

const workerColumns = "worker, `until`, COALESCE(token, 0) AS token, holder"

// Worker implements [store.Store].
func (s *Store) Worker(ctx context.Context, id int64) (store.Worker, time.Time, error) {
	return s.worker(ctx, InStep, "id_worker WHERE worker = ?", id)
}

// OldestWorker implements [store.Store]. The choice is made in a subquery, which
// FOR UPDATE does not reach: the read goes to the primary, but locks no worker.
// Any worker that is out of step asks for a fence, since the chosen one may have lost a lease whole.
func (s *Store) OldestWorker(ctx context.Context) (store.Worker, time.Time, error) {
	const rank = "CASE WHEN (`until` + %[1]d) * 1000 <= %[2]s THEN 0 ELSE `until` - `until` %% %[1]d END, worker < %[3]d" // as store.Worker.Rank
	return s.worker(ctx, "NOT "+workerOutOfStep, "(SELECT * FROM id_worker WHERE worker BETWEEN 1 AND ? ORDER BY "+
		fmt.Sprintf(rank, store.LeaseMargin, s.dialect.NowMillis, store.FirstPreferredWorker)+", "+s.dialect.Random+" LIMIT 1) AS chosen", store.MaxWorker)
}

func (s *Store) worker(ctx context.Context, inStep, from string, id int64) (store.Worker, time.Time, error) {
	var found struct {
		store.Worker
		Now     int64   `db:"now_ms"`
		Verdict verdict `db:"verdict"`
	}
	err := s.db.GetContext(ctx, &found, s.SQL("SELECT "+workerColumns+", "+s.dialect.NowMillis+" AS now_ms, "+
		s.verdictOn(inStep)+" AS verdict FROM "+s.trustedOnce()+", "+from+s.dialect.ForUpdate), id)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		err = errors.New("id_worker has lost rows: run the INSERT for it that `idalloc migrate --print` shows, then `idalloc fence`")
	case err != nil:
		err = s.Explain(err)
	default:
		err = found.Verdict.err()
	}
	return found.Worker, time.UnixMilli(found.Now), err
}

// SwapWorker implements [store.Store].
func (s *Store) SwapWorker(ctx context.Context, old, next store.Worker) (bool, error) {
	return s.Write(ctx, s.db, "UPDATE id_worker SET `until` = ?, token = NULLIF(?, 0), holder = ?, "+Stamp+" "+
		"WHERE worker = ? AND `until` = ? AND COALESCE(token, 0) = ? AND "+s.trusted+" AND "+InStep,
		next.Until, next.Token, next.Holder, old.ID, old.Until, old.Token)
}

// ReadWorkers reads all workers with the given locking clause, and the database's time.
func (s *Store) ReadWorkers(ctx context.Context, from sqlx.QueryerContext, lock string) ([]store.Worker, time.Time, error) {
	var workers []store.Worker
	var now int64
	err := sqlx.SelectContext(ctx, from, &workers, s.SQL("SELECT "+workerColumns+" FROM id_worker ORDER BY worker"+lock))
	if err == nil {
		err = sqlx.GetContext(ctx, from, &now, "SELECT "+s.dialect.NowMillis)
	}
	return workers, time.UnixMilli(now), s.Explain(err)
}
