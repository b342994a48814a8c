package admindb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// AllSeries returns every definition, by name. It takes no lock.
func (s *DB) AllSeries(ctx context.Context) (all []series.Definition, err error) {
	all, err = sqlstore.SelectInPages(ctx, s.DB(), "name", func(d series.Definition) string { return d.Name },
		"SELECT "+sqlstore.SeriesColumns+" FROM id_series WHERE")
	return all, s.Explain(err)
}

// Periods returns the rows of a series, latest first. It takes no lock.
func (s *DB) Periods(ctx context.Context, d series.Definition) ([]sequence.Record, error) {
	// The second test leaves out the rows of series "a:b" when those of "a" are asked for.
	prefix := sqlstore.EscapeLike(d.RowPrefix())
	rows, err := s.recordsWhere(ctx, "biz_tag LIKE ? ESCAPE '!' AND biz_tag NOT LIKE ? ESCAPE '!'", prefix+"%", prefix+"%:%")
	slices.Reverse(rows)
	return rows, err
}

// LockSeries returns a definition and keeps others from changing it, or returns
// a [store.ErrNotFound].
func (t *Tx) LockSeries(ctx context.Context, name string) (series.Definition, error) {
	return t.store.ReadSeries(ctx, t.tx, name, t.store.Dialect().ForUpdate)
}

// InsertSeries adds a complete definition, or returns [store.ErrExists].
func (t *Tx) InsertSeries(ctx context.Context, d series.Definition) error {
	if _, err := d.Calendar(); err != nil {
		return err
	}
	if t.server.Site.Further() {
		return fmt.Errorf("%w %q on this site: a series lives on the first site only, or both would print the same numbers", sequence.ErrInvalid, d.Name)
	}
	_, err := t.store.Write(ctx, t.tx, "INSERT INTO id_series ("+sqlstore.SeriesColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		d.Name, d.Format, d.Zone, string(d.Reset), d.YearStarts, d.Step, d.MaxStep, d.FailoverGap)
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
	_, err := t.store.Write(ctx, t.tx, "UPDATE id_series SET step = ?, max_step = ?, failover_gap = ? WHERE name = ?",
		d.Step, d.MaxStep, d.FailoverGap, d.Name)
	return err
}
