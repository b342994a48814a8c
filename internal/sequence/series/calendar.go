package series

import (
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/numberformat"
)

// A Calendar is a valid definition. It says which row and which text belong to a moment.
type Calendar struct {
	definition Definition
	format     *numberformat.Format
	zone       *time.Location
}

// Name returns the name of the series.
func (c *Calendar) Name() string { return c.definition.Name }

// Zone returns the time zone in which the series' days begin.
func (c *Calendar) Zone() *time.Location { return c.zone }

// Period returns the period that holds t.
func (c *Calendar) Period(t time.Time) numberformat.Period {
	return c.format.Period(numberformat.DateOf(t, c.zone))
}

// Template returns the text around the numbers that are dated t.
func (c *Calendar) Template(t time.Time) (numberformat.Template, error) {
	template, err := c.format.Template(numberformat.DateOf(t, c.zone), "")
	if err != nil {
		return template, Invalid(c.definition.Name, err)
	}
	return template, nil
}

// RowName returns the name of the row that counts a period.
func (c *Calendar) RowName(period numberformat.Period) string {
	return c.definition.RowPrefix() + period.String()
}

// Row returns a period's row before its first reservation.
func (c *Calendar) Row(period numberformat.Period) sequence.Row {
	row := sequence.NewRow(c.RowName(period))
	row.Step, row.MaxStep = c.definition.Step, c.definition.MaxStep
	row.Fallback, row.FailoverGap = sequence.FallbackNone, sequence.Int(c.definition.FailoverGap)
	return row
}

// SameDate returns a span of Unix seconds around t in which clocks show t's
// date. It stops at a change of the clocks, after which the date may even go back.
func (c *Calendar) SameDate(t time.Time) (from, until int64) {
	local := t.In(c.zone)
	hour, minute, second := local.Clock()
	from = t.Unix() - int64(hour*60*60+minute*60+second)
	until = from + 24*60*60
	changed, changes := local.ZoneBounds()
	if !changes.IsZero() {
		until = min(until, changes.Unix())
	}
	return max(from, changed.Unix()), until
}
