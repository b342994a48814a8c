package admin

import (
	"context"
	"errors"
	"time"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// CreateSeries adds a series made by [series.Definition.Complete], or returns
// [store.ErrExists]. If start is above 0, the period that holds now begins there.
func CreateSeries(ctx context.Context, db *admindb.DB, d series.Definition, start int64, now time.Time) ([]string, error) {
	calendar, err := d.Calendar()
	if err != nil {
		return nil, err
	}
	current := store.NewPeriodRow(calendar, calendar.Period(now))
	notes, err := transact(ctx, db, riskless, func(s *session) error {
		if max(d.Step, d.MaxStep) == 1 {
			s.note("it reserves one number at a time, so it has no buffer for an outage: a wider {n} or a larger --step gives it one")
		}
		if err := s.tx.InsertSeries(ctx, d); err != nil || start == 0 {
			return err
		}
		return s.tx.Insert(ctx, sequence.Record{Row: current.StartingAt(start)})
	})
	if err != nil || start > 0 {
		return notes, err
	}
	if server, err := db.Server(ctx); err == nil && current.MayBeLost(server) {
		notes = append(notes, "this database has had a fence, so the current period starts past the failover gap, not at 1")
	}
	return notes, nil
}

// AllSeries returns every series, by name. Tables that were never migrated have none.
func AllSeries(ctx context.Context, db *admindb.DB) ([]series.Definition, error) {
	all, err := db.AllSeries(ctx)
	_, onMySQL := mysqldb.Of(db)
	if _, notSetUp := errors.AsType[*store.SetupError](err); mysqlerr.Is(err, mysqlerr.UnknownTable) || notSetUp && !onMySQL {
		// This fails in turn if the first release's tables are missing too.
		_, err = db.Server(ctx)
	}
	return all, err
}
