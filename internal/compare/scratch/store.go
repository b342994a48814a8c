package scratch

import (
	"context"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// watchedStore counts a process's calls of its store. On SQLite, which has no connection to cut,
// it is also where a cut link fails them.
type watchedStore struct {
	*sqlstore.Store
	process *Process
}

func (s *watchedStore) watch(call func() error) error {
	s.process.calls.Add(1)
	defer s.process.returns.Add(1)
	if err := s.process.link.Err(); err != nil && !s.process.db.IsMySQL() {
		return err
	}
	return call()
}

func (s *watchedStore) Check(ctx context.Context) (status store.Status, err error) {
	err = s.watch(func() error { status, err = s.Store.Check(ctx); return err })
	return status, err
}

func (s *watchedStore) Get(ctx context.Context, name string) (row sequence.Row, err error) {
	err = s.watch(func() error { row, err = s.Store.Get(ctx, name); return err })
	return row, err
}

func (s *watchedStore) GetMany(ctx context.Context, names []string) (rows []sequence.Row, err error) {
	err = s.watch(func() error { rows, err = s.Store.GetMany(ctx, names); return err })
	return rows, err
}

func (s *watchedStore) Advance(ctx context.Context, advance sequence.Advance) (maxID int64, matched bool, err error) {
	err = s.watch(func() error { maxID, matched, err = s.Store.Advance(ctx, advance); return err })
	return maxID, matched, err
}

func (s *watchedStore) Swap(ctx context.Context, old, next sequence.Row) (matched bool, err error) {
	err = s.watch(func() error { matched, err = s.Store.Swap(ctx, old, next); return err })
	return matched, err
}

func (s *watchedStore) Worker(ctx context.Context, id int64) (worker store.Worker, now time.Time, err error) {
	err = s.watch(func() error { worker, now, err = s.Store.Worker(ctx, id); return err })
	return worker, now, err
}

func (s *watchedStore) OldestWorker(ctx context.Context) (worker store.Worker, now time.Time, err error) {
	err = s.watch(func() error { worker, now, err = s.Store.OldestWorker(ctx); return err })
	return worker, now, err
}

func (s *watchedStore) SwapWorker(ctx context.Context, old, next store.Worker) (matched bool, err error) {
	err = s.watch(func() error { matched, err = s.Store.SwapWorker(ctx, old, next); return err })
	return matched, err
}

// SeriesFormat is the format of every series.
const SeriesFormat = "SO-{yyyy}{mm}{dd}-{n:6}"

// Series implements [store.SeriesStore] with no query, since id_series has no scratch copy and must
// not be touched. A process reads a definition once, before anything is measured.
func (s *watchedStore) Series(_ context.Context, name string) (series.Definition, error) {
	return series.Definition{Name: name, Format: SeriesFormat}.Complete()
}

func (s *watchedStore) InsertPeriod(ctx context.Context, row store.PeriodRow) error {
	return s.watch(func() error { return s.Store.InsertPeriod(ctx, row) })
}

// Close leaves the SQLite store open, since all processes share it.
func (s *watchedStore) Close() error {
	if !s.process.db.IsMySQL() {
		return nil
	}
	return s.Store.Close()
}
