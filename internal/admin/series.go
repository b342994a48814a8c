package admin

import (
	"context"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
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
	if err != nil {
		return notes, err
	}
	switch server, err := db.Server(ctx); {
	case err != nil || !current.MayBeLost(server):
	case start == 0:
		notes = append(notes, "this database has had a fence, so the current period starts past the failover gap, not at 1")
	default:
		notes = append(notes, fmt.Sprintf("this database has had a fence: if it has lost this series, and the start is the same as then, run `idalloc advance %s --by %d` at once",
			Shell(current.Name()), max(d.FailoverGap, server.Skipped)))
	}
	return notes, nil
}
