package store

import (
	"context"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/numberformat"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

// A SeriesStore is what series need of a [Store] beyond its own methods. Each
// call may be repeated.
type SeriesStore interface {
	// Series returns a definition, or the error of [SeriesNotFound].
	Series(ctx context.Context, name string) (series.Definition, error)
	// InsertPeriod inserts what [PeriodRow.For] returns, unless the row exists. No
	// fence may come between reading id_server and the insert. On a server
	// other than the one last written to, it returns [ErrOtherServer].
	//
	// If the row may be lost and its series is gone too, it returns the error of [SeriesNotFound].
	// The series may have had a start, below which another system has its numbers.
	InsertPeriod(ctx context.Context, row PeriodRow) error
}

// SeriesNotFound returns the [ErrNotFound] for a series, with the remedy.
func SeriesNotFound(name string) error {
	return Mark(fmt.Errorf("no such series %q: check the name with `idalloc series list`, or add it with "+
		"`idalloc series create %s --format 'SO-{yyyy}{mm}{dd}-{n:6}'`, in a format of your own", name, sequence.ShellWord(name)), ErrNotFound)
}

// SeriesExists returns the [ErrExists] for a series, with the remedy.
func SeriesExists(name string) error {
	return Mark(fmt.Errorf("series %q exists already: see it with `idalloc series show`, or choose another name", name), ErrExists)
}

// clockMargin is how far clocks may disagree. A process may be ahead of the
// database by half of it, and one database server ahead of the next by the rest.
const clockMargin = time.Hour

// A PeriodRow is the row of a period that the database does not have.
//
// A fence moves only the rows that it finds. A row that a failover lost
// altogether would start again at 1, and repeat its numbers. Two rules prevent
// that. No row is inserted before it opens, which is when the period before its
// own begins. And a row that had opened by the last fence starts past the gap,
// as if the fence had moved it, or past the longer skip that an admin gave.
type PeriodRow struct {
	row   sequence.Row
	opens time.Time
	// Lost says that this process has seen the row, so its loss is certain.
	Lost bool
}

// NewPeriodRow returns a period's row before its first reservation.
func NewPeriodRow(calendar *series.Calendar, period numberformat.Period) PeriodRow {
	return PeriodRow{row: calendar.Row(period), opens: period.Add(-1).Start(calendar.Zone())}
}

// Name returns the row's name in id_alloc.
func (p PeriodRow) Name() string { return p.row.Name }

// Series returns the name of the row's series.
func (p PeriodRow) Series() string {
	name, _ := series.SplitRowName(p.row.Name)
	return name
}

// For returns the row to insert, given id_server and the database's time.
// chance is that of [Fence.MoveRow].
func (p PeriodRow) For(server Server, now time.Time, chance float64) (sequence.Row, error) {
	if p.opens.After(now.Add(clockMargin / 2)) {
		name, period := series.SplitRowName(p.row.Name)
		return p.row, series.Invalid(name, fmt.Errorf("the period %s is too far ahead of the database's clock, which says %s; check both clocks",
			period, now.UTC().Format(time.RFC3339)))
	}
	if !p.MayBeLost(server) {
		return p.row, nil
	}
	var fence Fence
	if p.openedBy(server.SkippedAt) {
		fence.Skip = max(server.Skipped, p.row.Gap())
	}
	return fence.MoveRow(p.row, chance), nil
}

// MayBeLost reports whether the row may have existed before, given id_server.
func (p PeriodRow) MayBeLost(server Server) bool {
	return p.Lost || p.openedBy(server.FencedAt)
}

// openedBy takes a Unix second, or 0 for never.
func (p PeriodRow) openedBy(second int64) bool {
	return second > 0 && p.opens.Before(time.Unix(second, 0).Add(clockMargin))
}

// StartingAt returns the row for an admin who knows which numbers the period has used.
func (p PeriodRow) StartingAt(first int64) sequence.Row {
	p.row.MaxID = first
	return p.row
}
