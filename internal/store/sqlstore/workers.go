package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store"
)

const workerColumns = "worker, `until`, COALESCE(token, 0) AS token, holder"

// Worker implements [store.Store].
func (s *Store) Worker(ctx context.Context, id int64) (store.Worker, time.Time, error) {
	return s.worker(ctx, "WHERE worker = ?", id)
}

// OldestWorker implements [store.Store]. Chance breaks ties, so that processes
// which start together do not all go for one row.
func (s *Store) OldestWorker(ctx context.Context) (store.Worker, time.Time, error) {
	return s.worker(ctx, "WHERE worker BETWEEN 1 AND ? ORDER BY `until`, "+s.dialect.Random+" LIMIT 1", store.MaxWorker)
}

func (s *Store) worker(ctx context.Context, choice string, id int64) (store.Worker, time.Time, error) {
	var found struct {
		store.Worker
		Now     int64 `db:"now_ms"`
		Trusted bool  `db:"trusted"`
	}
	err := s.db.GetContext(ctx, &found, s.SQL("SELECT "+workerColumns+", "+s.dialect.NowMillis+" AS now_ms, "+
		s.trusted+" AS trusted FROM id_worker "+choice+s.dialect.ForUpdate), id)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		err = errors.New("id_worker has lost rows: run the INSERT for it that `idalloc migrate --print` shows, then `idalloc fence`")
	case err != nil:
		err = s.Explain(err)
	case !found.Trusted:
		err = store.ErrOtherServer
	}
	return found.Worker, time.UnixMilli(found.Now), err
}

// SwapWorker implements [store.Store].
func (s *Store) SwapWorker(ctx context.Context, old, next store.Worker) (bool, error) {
	return s.update(ctx, s.db, "UPDATE id_worker SET `until` = ?, token = NULLIF(?, 0), holder = ? "+
		"WHERE worker = ? AND `until` = ? AND COALESCE(token, 0) = ? AND "+s.trusted,
		next.Until, next.Token, next.Holder, old.ID, old.Until, old.Token)
}

// Workers returns all workers and the database's time.
func (s *Store) Workers(ctx context.Context) ([]store.Worker, time.Time, error) {
	return s.workers(ctx, s.db, "")
}

func (s *Store) workers(ctx context.Context, from sqlx.QueryerContext, lock string) ([]store.Worker, time.Time, error) {
	var workers []store.Worker
	var now int64
	err := sqlx.SelectContext(ctx, from, &workers, s.SQL("SELECT "+workerColumns+" FROM id_worker ORDER BY worker"+lock))
	if err == nil {
		err = sqlx.GetContext(ctx, from, &now, "SELECT "+s.dialect.NowMillis)
	}
	return workers, time.UnixMilli(now), s.Explain(err)
}
