package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
)

const seriesColumns = "name, format, zone, `reset`, step, max_step, failover_gap"

var _ store.SeriesStore = (*Store)(nil)

// Series implements [store.SeriesStore]. It locks, so that a proxy sends it to the primary.
func (s *Store) Series(ctx context.Context, name string) (series.Definition, error) {
	return s.series(ctx, s.db, name, s.shareLock())
}

func (s *Store) series(ctx context.Context, from sqlx.QueryerContext, name, lock string) (series.Definition, error) {
	var d series.Definition
	err := sqlx.GetContext(ctx, from, &d, "SELECT "+seriesColumns+" FROM id_series WHERE name = ?"+lock, name)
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

// AllSeries returns every definition, by name. It takes no lock.
func (s *Store) AllSeries(ctx context.Context) (all []series.Definition, err error) {
	err = s.db.SelectContext(ctx, &all, "SELECT "+seriesColumns+" FROM id_series ORDER BY name")
	return all, s.Explain(err)
}

// Periods returns the rows of a series, latest first. It takes no lock.
func (s *Store) Periods(ctx context.Context, d series.Definition) ([]sequence.Record, error) {
	// The second test leaves out the rows of series "a:b" when those of "a" are asked for.
	prefix := likeEscaper.Replace(d.RowPrefix())
	return s.selectRecords(ctx, s.db,
		"WHERE biz_tag LIKE ? ESCAPE '!' AND biz_tag NOT LIKE ? ESCAPE '!' ORDER BY biz_tag DESC", prefix+"%", prefix+"%:%")
}

// InsertPeriod implements [store.SeriesStore].
//
// The insert is one statement, so a client that goes silent holds no lock. It
// locks id_server and tests that no fence has come since the read. So a fence
// either comes first and is seen here, or comes later and moves the new row.
func (s *Store) InsertPeriod(ctx context.Context, period store.PeriodRow) error {
	var now int64
	if err := s.db.GetContext(ctx, &now, "SELECT "+s.dialect.NowMillis); err != nil {
		return s.Explain(err)
	}
	server, err := s.server(ctx, s.db, s.shareLock())
	if err != nil {
		return err
	}
	row, err := period.For(server, time.UnixMilli(now), rand.Float64())
	if err != nil {
		return err
	}
	inserted, err := s.update(ctx, s.db,
		"INSERT INTO id_alloc (biz_tag, max_id, high_water, step, max_step, fallback, failover_gap, generation) "+
			"SELECT ?, ?, ?, ?, ?, ?, ?, ? FROM id_server WHERE id = 1 AND fences = ? AND fenced_at = ? AND "+s.trusted+s.shareLock(),
		row.Name, row.MaxID, row.HighWater, row.Step, row.MaxStep, string(row.Fallback), row.FailoverGap, row.Generation,
		server.Fences, server.FencedAt)
	switch {
	case errors.Is(err, store.ErrExists):
		return nil
	case err == nil && !inserted:
		// A fence is due or has just happened. Either way, the caller's repeat succeeds.
		return store.ErrOtherServer
	}
	return err
}

// LockSeries returns a definition and keeps others from changing it, or returns
// a [store.ErrNotFound].
func (t *Tx) LockSeries(ctx context.Context, name string) (series.Definition, error) {
	return t.store.series(ctx, t.tx, name, t.store.dialect.ForUpdate)
}

// InsertSeries adds a complete definition, or returns [store.ErrExists].
func (t *Tx) InsertSeries(ctx context.Context, d series.Definition) error {
	if _, err := d.Calendar(); err != nil {
		return err
	}
	if site, err := t.Site(ctx); err != nil {
		return err
	} else if site.Further() {
		return fmt.Errorf("%w %q on this site: a series lives on the first site only, or both would print the same numbers", sequence.ErrInvalid, d.Name)
	}
	_, err := t.store.update(ctx, t.tx, "INSERT INTO id_series ("+seriesColumns+") VALUES (?, ?, ?, ?, ?, ?, ?)",
		d.Name, d.Format, d.Zone, string(d.Reset), d.Step, d.MaxStep, d.FailoverGap)
	if errors.Is(err, store.ErrExists) {
		return store.SeriesExists(d.Name)
	}
	return err
}

// ResizeSeries writes a definition's step, max_step and failover_gap, which
// hold for the periods that have no row yet. Nothing else may change.
func (t *Tx) ResizeSeries(ctx context.Context, d series.Definition) error {
	if _, err := d.Calendar(); err != nil {
		return err
	}
	_, err := t.store.update(ctx, t.tx, "UPDATE id_series SET step = ?, max_step = ?, failover_gap = ? WHERE name = ?",
		d.Step, d.MaxStep, d.FailoverGap, d.Name)
	return err
}
