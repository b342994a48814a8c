package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store"
)

const workerColumns = "worker, `until`, COALESCE(token, 0) AS token, holder"

const sampleSize = 32

var errWorkersLost = errors.New("id_worker has lost rows: run the INSERT for it that `idalloc migrate --print` shows, then `idalloc fence`")

// Worker implements [store.Store].
func (s *Store) Worker(ctx context.Context, id int64) (store.Worker, time.Time, error) {
	return s.worker(ctx, InStep, fmt.Sprint("id_worker WHERE worker = ", id))
}

// OldestWorker implements [store.Store]. The choice is made in a subquery, which
// FOR UPDATE does not reach: the read goes to the primary, but locks no worker.
// Any worker that is out of step asks for a fence, since the chosen one may have lost a lease whole.
func (s *Store) OldestWorker(ctx context.Context) (store.Worker, time.Time, error) {
	free := fmt.Sprintf("(`until` + %d) * 1000 <= %s", store.LeaseMargin, s.dialect.NowMillis)
	choose := func(condition, order string) (store.Worker, time.Time, error) {
		return s.worker(ctx, "NOT "+workerOutOfStep, "(SELECT * FROM id_worker WHERE "+condition+" ORDER BY "+order+s.dialect.Random+" LIMIT 1) AS chosen")
	}
	// Sorting all workers would be most of what a start costs the server, and a sample nearly always has a free one.
	sample := make([]string, sampleSize)
	for i := range sample {
		sample[i] = strconv.Itoa(store.FirstPreferredWorker + rand.N(store.MaxWorker+1-store.FirstPreferredWorker))
	}
	if worker, now, err := choose("worker IN ("+strings.Join(sample, ", ")+") AND "+free, ""); !errors.Is(err, errWorkersLost) {
		return worker, now, err
	}
	rank := fmt.Sprintf("CASE WHEN %s THEN 0 ELSE `until` - `until` %% %d END, worker < %d, ", free, store.LeaseMargin, store.FirstPreferredWorker) // as store.Worker.Rank
	return choose(fmt.Sprint("worker BETWEEN 1 AND ", store.MaxWorker), rank)
}

func (s *Store) worker(ctx context.Context, inStep, from string) (store.Worker, time.Time, error) {
	var found struct {
		store.Worker
		Now     int64   `db:"now_ms"`
		Verdict verdict `db:"verdict"`
	}
	err := s.db.GetContext(ctx, &found, s.SQL("SELECT "+workerColumns+", "+s.dialect.NowMillis+" AS now_ms, "+
		s.verdictOn(inStep)+" AS verdict FROM "+s.trustedOnce()+", "+from+s.dialect.ForUpdate))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		err = errWorkersLost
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
