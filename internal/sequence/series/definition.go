// Package series holds the rules of numbers such as SO-20260301-000001: what a
// valid definition is, and which row of id_alloc and which text belong to a moment.
package series

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/numberformat"
)

const (
	// maxNameLength leaves room in a row's name for the prefix and the period.
	maxNameLength = 100
	// offsetLayout is how a zone with a fixed offset is stored.
	offsetLayout = "-07:00"

	// unpaddedWidth stands in for the width of {n}, where defaults are chosen.
	unpaddedWidth  = 6
	defaultStep    = 10
	largestSegment = 1_000_000
	// segmentsPerGap is how many lost reservations the default gap covers.
	segmentsPerGap = 100
)

// A Definition is a row of id_series. Format, Zone, Reset and YearStarts never change.
// The other numbers are copied to each new period's row.
type Definition struct {
	Name   string `db:"name" json:"name"`
	Format string `db:"format" json:"format"`
	// Zone is a name such as Asia/Shanghai, or an offset such as +08:00.
	Zone  string             `db:"zone" json:"zone"`
	Reset numberformat.Reset `db:"reset" json:"reset"`
	// YearStarts is the first day of a fiscal year, such as 04-01, or empty.
	YearStarts  string `db:"year_starts" json:"year_starts,omitempty"`
	Step        int64  `db:"step" json:"step"`
	MaxStep     int64  `db:"max_step" json:"max_step"`
	FailoverGap int64  `db:"failover_gap" json:"failover_gap"`
}

// Complete fills in the fields that are zero, and returns a
// [sequence.ErrInvalid] unless the result is a valid series.
//
// The default gap is a tenth of what the number's width holds, so that numbers
// keep their width through a few failovers in one period.
func (d Definition) Complete() (Definition, error) {
	reset, err := numberformat.ParseReset(string(d.Reset))
	if err != nil {
		return d, Invalid(d.Name, err)
	}
	d.Format, d.Reset = numberformat.Unquote(d.Format), reset
	format, err := d.parseFormat()
	if err != nil {
		return d, Invalid(d.Name, err)
	}
	d.Zone, d.Reset, d.YearStarts = cmp.Or(d.Zone, "UTC"), format.Reset(), format.YearStart().String()
	tenth := int64(math.Pow10(cmp.Or(format.Width(), unpaddedWidth) - 1))
	d.FailoverGap = cmp.Or(d.FailoverGap, max(tenth, segmentsPerGap*max(1, d.Step, d.MaxStep)))
	d.MaxStep = cmp.Or(d.MaxStep, max(1, d.Step, min(d.FailoverGap/segmentsPerGap, largestSegment)))
	d.Step = cmp.Or(d.Step, min(defaultStep, d.MaxStep))
	_, err = d.Calendar()
	return d, err
}

// CompleteNew is [Definition.Complete] for a series that is yet to be stored, and so can still be put right.
// It also refuses text that looks like another system's field, such as %Y.
func (d Definition) CompleteNew() (Definition, error) {
	if err := numberformat.CheckTyped(d.Format); err != nil {
		return d, Invalid(d.Name, err)
	}
	return d.Complete()
}

func (d Definition) parseFormat() (*numberformat.Format, error) {
	yearStart, err := numberformat.ParseYearStart(d.YearStarts)
	if err != nil {
		return nil, err
	}
	return numberformat.Parse(d.Format, d.Reset, yearStart)
}

// Example returns number n as the series prints it at t.
func (d Definition) Example(t time.Time, n int64) (string, error) {
	calendar, err := d.Calendar()
	if err != nil {
		return "", err
	}
	template, err := calendar.Template(t)
	return template.Print(n), err
}

// DescribeReset says when numbers start again, such as: starting again each year on 1 April in Asia/Kolkata.
func (d Definition) DescribeReset() string {
	if d.Reset == numberformat.Never {
		return "never starting again"
	}
	when := string(d.Reset)
	if start, err := numberformat.ParseYearStart(d.YearStarts); err == nil && d.YearStarts != "" && d.Reset == numberformat.Yearly {
		when += " on " + start.Words()
	}
	return fmt.Sprintf("starting again each %s in %s", when, d.Zone)
}

// ValidateName returns a [sequence.ErrInvalid] for what cannot name a series.
func ValidateName(name string) error {
	if length := utf8.RuneCountInString(name); length == 0 || length > maxNameLength {
		return fmt.Errorf("%w name: it has %d characters; give a series 1 to %d", sequence.ErrInvalid, length, maxNameLength)
	}
	return sequence.ValidateName(name)
}

// Calendar checks the definition, which an admin may have written in SQL, and
// returns it ready for use. Its error is a [sequence.ErrInvalid].
func (d Definition) Calendar() (*Calendar, error) {
	if err := ValidateName(d.Name); err != nil {
		return nil, err
	}
	format, err := d.parseFormat()
	switch {
	case err != nil:
		return nil, Invalid(d.Name, err)
	case format.HasScope():
		return nil, Invalid(d.Name, errors.New("only gapless counters have a {scope}; make one series for each scope"))
	case d.Step < 1 || d.MaxStep < 0 || max(d.Step, d.MaxStep) > sequence.StepLimit:
		return nil, Invalid(d.Name, errors.New("set step and max_step from 1 to 10^12"))
	case d.FailoverGap < max(d.Step, d.MaxStep):
		return nil, Invalid(d.Name, fmt.Errorf("failover_gap is %d, less than one segment; set it to %d or more",
			d.FailoverGap, segmentsPerGap*max(d.Step, d.MaxStep)))
	}
	zone, err := loadZone(d.Zone)
	if err != nil {
		return nil, Invalid(d.Name, err)
	}
	return &Calendar{definition: d, format: format, zone: zone}, nil
}

// Invalid returns the [sequence.ErrInvalid] for a series.
func Invalid(name string, reason error) error { return invalidError{name, reason} }

type invalidError struct {
	name   string
	reason error
}

func (e invalidError) Error() string { return fmt.Sprintf("series %q: %v", e.name, e.reason) }
func (invalidError) Unwrap() error   { return sequence.ErrInvalid }

func loadZone(name string) (*time.Location, error) {
	if t, err := time.Parse(offsetLayout, name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	if strings.EqualFold(name, "local") || name == "localtime" {
		return nil, errors.New("the local time zone differs from one machine to the next; name one, such as Asia/Shanghai")
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %.70q; use a name such as Asia/Shanghai or an offset such as +08:00 "+
			`(a program on a machine without zone files must import _ "time/tzdata")`, name)
	}
	return zone, nil
}

// RowPrefix is how the names of the series' rows start. The period follows.
func (d Definition) RowPrefix() string { return sequence.ReservedPrefix + d.Name + ":" }

var rowName = regexp.MustCompile(`^(?i:` + sequence.ReservedPrefix + `)(.+):(\d{4}(?:-\d\d){0,2}|all)$`)

// SplitRowName returns the series and the period that a row's name stands for.
// Both are empty for the name of any other row.
func SplitRowName(row string) (name, period string) {
	if match := rowName.FindStringSubmatch(row); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

// IsPeriodRow reports whether a row of id_alloc counts a period of a series.
func IsPeriodRow(row string) bool { return rowName.MatchString(row) }
