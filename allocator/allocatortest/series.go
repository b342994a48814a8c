package allocatortest

import (
	"context"
	"errors"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence/numberformat"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
)

// A SeriesDefinition describes a series, as the flags of `idalloc series create` do.
type SeriesDefinition struct {
	// Format is such as "SO-{yyyy}{mm}{dd}-{n:6}".
	Format string
	// Zone is such as "Asia/Shanghai" or "+08:00": UTC by default.
	Zone string
	// Reset is "day", "month", "year" or "never". By default the finest date field sets it.
	Reset string
	// YearStarts is the first day of a fiscal year, such as "04-01", for a format with {fy}.
	YearStarts string
}

// CreateSeries adds a series and opens it. It fails the test if the definition
// is invalid or the name is taken, and during an outage.
//
// The series tells the time by [time.Now], so in a [testing/synctest] bubble
// midnight is one Sleep away.
func (a *Allocator) CreateSeries(name string, definition SeriesDefinition) *allocator.Series {
	a.t.Helper()
	d, err := series.Definition{
		Name: name, Format: definition.Format, Zone: definition.Zone, Reset: numberformat.Reset(definition.Reset),
		YearStarts: definition.YearStarts,
	}.CompleteNew()
	a.must(err)

	ctx := context.Background()
	switch _, err := a.db.Series(ctx, name); {
	case err == nil:
		a.t.Fatalf("allocatortest: series %q exists already: create it once", name)
	case !errors.Is(err, store.ErrNotFound):
		a.t.Fatalf("allocatortest: cannot create series %q: %v: call Recover first", name, err)
	}
	a.db.PutSeries(d)
	opened, err := a.Series(ctx, name)
	a.must(err)
	return opened
}
