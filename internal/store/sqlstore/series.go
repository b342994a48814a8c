package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
)

// SeriesColumns make a [series.Definition].
const SeriesColumns = "name, format, zone, `reset`, year_starts, step, max_step, failover_gap"

var _ store.SeriesStore = (*Store)(nil)

// Series implements [store.SeriesStore]. It locks, so that a proxy sends it to the primary.
func (s *Store) Series(ctx context.Context, name string) (series.Definition, error) {
	return s.ReadSeries(ctx, s.db, name, s.shareLock())
}

// ReadSeries reads a definition with the given locking clause.
func (s *Store) ReadSeries(ctx context.Context, from sqlx.QueryerContext, name, lock string) (series.Definition, error) {
	var d series.Definition
	err := sqlx.GetContext(ctx, from, &d, "SELECT "+SeriesColumns+" FROM id_series WHERE name = ?"+lock, name)
	if errors.Is(err, sql.ErrNoRows) {
		return d, store.SeriesNotFound(name)
	}
	return d, s.Explain(err)
}

// shareLock is the clause for a locking read that needs only the SELECT right
// and holds up no other reader.
func (s *Store) shareLock() string {
	if s.dialect.ForUpdate == "" {
		return ""
	}
	return " LOCK IN SHARE MODE"
}

// InsertPeriod implements [store.SeriesStore].
func (s *Store) InsertPeriod(ctx context.Context, period store.PeriodRow) error {
	var now int64
	if err := s.db.GetContext(ctx, &now, "SELECT "+s.dialect.NowMillis); err != nil {
		return s.Explain(err)
	}
	server, err := s.ShareServer(ctx, s.db)
	if err != nil {
		return err
	}
	if period.MayBeLost(server) {
		if _, err := s.Series(ctx, period.Series()); err != nil {
			return err
		}
	}
	row, err := period.For(server, time.UnixMilli(now), rand.Float64())
	if err != nil {
		return err
	}
	_, err = s.insertUnfenced(ctx, server, "biz_tag, max_id, high_water, step, max_step, fallback, failover_gap, generation",
		Args{row.Name, row.MaxID, row.HighWater, row.Step, row.MaxStep, string(row.Fallback), row.FailoverGap, row.Generation}, "TRUE")
	return err
}
