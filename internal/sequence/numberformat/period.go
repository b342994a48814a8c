package numberformat

import (
	"fmt"
	"strings"
	"time"
)

// A Reset says how often numbers start again at 1.
type Reset string

// The resets, as they are typed and stored.
const (
	Daily   Reset = "day"
	Monthly Reset = "month"
	Yearly  Reset = "year"
	Never   Reset = "never"
)

// ParseReset reads a reset as people type it. The empty string leaves it to the format.
func ParseReset(text string) (Reset, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "":
		return "", nil
	case "day", "daily":
		return Daily, nil
	case "month", "monthly":
		return Monthly, nil
	case "year", "yearly":
		return Yearly, nil
	case "never", "none":
		return Never, nil
	}
	return "", fmt.Errorf("the reset is %.20q: use day, month, year or never", text)
}

// A Date is a day on the calendar.
//
// One Date picks both the counter and the printed text. So processes whose
// clocks or zone databases disagree may print different dates, but never the
// same string.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf returns the date that clocks in zone show at t.
func DateOf(t time.Time, zone *time.Location) Date {
	year, month, day := t.In(zone).Date()
	return Date{year, month, day}
}

func (d Date) String() string { return fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day) }

// A Period is the stretch of days whose numbers come from one counter.
type Period struct {
	reset Reset
	first Date
}

// Period returns the period that holds a date.
func (f *Format) Period(date Date) Period { return f.PeriodUnder(f.reset, date) }

// PeriodUnder returns the period that would hold a date under another reset.
func (f *Format) PeriodUnder(reset Reset, date Date) Period {
	switch reset {
	case Monthly:
		date.Day = 1
	case Yearly:
		date = f.yearStart.onOrBefore(date)
	case Never:
		date = Date{1, time.January, 1}
	}
	return Period{reset, date}
}

// String returns the name under which the period's counter is stored:
// 2026-03-01, 2026-03, 2026 or all. A fiscal year has the name of the year in which it begins.
func (p Period) String() string {
	switch p.reset {
	case Monthly:
		return p.first.String()[:len("2026-03")]
	case Yearly:
		return p.first.String()[:len("2026")]
	case Never:
		return "all"
	}
	return p.first.String()
}

// Add returns the period that is n later. Where numbers never reset, that is p.
func (p Period) Add(n int) Period {
	switch p.reset {
	case Daily:
		p.first.Day += n
	case Monthly:
		p.first.Month += time.Month(n)
	case Yearly:
		p.first.Year += n
	}
	p.first = DateOf(p.Start(time.UTC), time.UTC)
	return p
}

// After reports whether p is later than other.
func (p Period) After(other Period) bool { return p.Start(time.UTC).After(other.Start(time.UTC)) }

// Start returns the period's first midnight. Where a change of the clocks skips
// or repeats that midnight, it may be off by the size of the change.
func (p Period) Start(zone *time.Location) time.Time {
	return time.Date(p.first.Year, p.first.Month, p.first.Day, 0, 0, 0, 0, zone)
}
