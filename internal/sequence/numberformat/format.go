// Package numberformat prints numbers that people read, such as
// SO-20260301-000001, and says in which period a date's numbers are counted.
//
// A format is text with fields in braces, in any letter case:
//
//	{yyyy} {yy} {mm} {dd}   the date, in 4, 2, 2 and 2 digits
//	{fy} {fyyyy}            the year in which the fiscal year began, in 2 and 4 digits
//	{fy+1} {fyyyy+1}        the year after that
//	{n} {n:6}               the number, padded with zeros to the width
//	{scope}                 a gapless counter's scope
//
// [Parse] accepts a format only if no two numbers can print alike.
package numberformat

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxLength is the most bytes that a format may have.
	MaxLength = 128
	// maxWidth is the most digits that int64 can fill.
	maxWidth = 18
)

type field int

const (
	literal field = iota
	year
	shortYear
	fiscalYear
	shortFiscalYear
	month
	day
	number
	scope
)

var fieldsByName = map[string]field{
	"yyyy": year, "yy": shortYear, "mm": month, "dd": day, "n": number, "scope": scope,
	"fyyyy": fiscalYear, "fy": shortFiscalYear, "fyyyy+1": fiscalYear, "fy+1": shortFiscalYear,
}

// A part is a field, or the text between two fields.
type part struct {
	field field
	text  string
	// later is what a fiscal year's field adds to the year.
	later int
}

// A Format is a parsed format with its reset and the start of its year.
type Format struct {
	parts     []part
	width     int
	reset     Reset
	yearStart YearStart
}

// Parse reads a format. With an empty reset, the finest date field sets the period.
func Parse(text string, reset Reset, yearStart YearStart) (*Format, error) {
	f := &Format{reset: reset, yearStart: yearStart}
	err := f.parse(text)
	if err == nil {
		err = errors.Join(f.checkNumber(), f.settleReset(), f.checkFiscalYear())
	}
	if err != nil {
		return nil, fmt.Errorf("format %.140q: %w", text, err)
	}
	return f, nil
}

func (f *Format) parse(text string) error {
	switch {
	case len(text) > MaxLength:
		return fmt.Errorf("it has %d bytes; use at most %d", len(text), MaxLength)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("write it in UTF-8, without control characters")
	case strings.TrimSpace(text) != text:
		return errors.New("remove the space around it")
	}
	for text != "" {
		before, rest, opened := strings.Cut(text, "{")
		inside, after, closed := strings.Cut(rest, "}")
		if opened != closed || strings.Contains(before, "}") || strings.Contains(inside, "{") {
			return errors.New("its braces do not pair up; write each field as in SO-{yyyy}{mm}{dd}-{n:6}")
		}
		if before != "" {
			f.parts = append(f.parts, part{text: before})
		}
		if opened {
			if err := f.parseField(inside); err != nil {
				return err
			}
		}
		text = after
	}
	return nil
}

func (f *Format) parseField(text string) error {
	name, width, hasWidth := strings.Cut(text, ":")
	key := strings.ToLower(strings.ReplaceAll(name, " ", ""))
	found := fieldsByName[key]
	switch {
	case found == literal:
		return fmt.Errorf("{%s} is no field; use {yyyy}, {yy}, {mm}, {dd}, {fyyyy}, {fy}, {fy+1}, {n} or {n:6}, each in braces of its own", text)
	case (found == number || found == scope) && f.has(found):
		return fmt.Errorf("it has {%s} twice; keep one", name)
	case hasWidth && found != number:
		return fmt.Errorf("only {n} takes a width; write {%s}", name)
	case hasWidth:
		var err error
		if f.width, err = strconv.Atoi(strings.TrimSpace(width)); err != nil || f.width < 1 || f.width > maxWidth {
			return fmt.Errorf("the width in {%s} is not a number from 1 to %d; write it as in {n:6}", text, maxWidth)
		}
	}
	f.parts = append(f.parts, part{field: found, later: strings.Count(key, "+1")})
	return nil
}

func (f *Format) index(wanted field) int {
	return slices.IndexFunc(f.parts, func(p part) bool { return p.field == wanted })
}

func (f *Format) has(wanted field) bool { return f.index(wanted) >= 0 }

func (f *Format) hasCalendarYear() bool { return f.has(year) || f.has(shortYear) }

func (f *Format) hasFiscalYear() bool { return f.has(fiscalYear) || f.has(shortFiscalYear) }

// checkNumber makes sure that a printed string shows where its number starts
// and ends. Dates have a fixed width, so only a scope can blur that.
func (f *Format) checkNumber() error {
	n, s := f.index(number), f.index(scope)
	if n < 0 {
		return errors.New("it has no number; add {n}, or {n:6} for six digits")
	}
	separates := func(p part) bool { return strings.Trim(p.text, "0123456789") != "" }
	if s >= 0 && !slices.ContainsFunc(f.parts[min(n, s):max(n, s)], separates) {
		return errors.New("a number that outgrows its width could be taken for part of the scope, " +
			"so two would print alike; put a separator such as - between {scope} and {n}")
	}
	return nil
}

// settleReset makes sure that a printed string shows its period, in which the
// number is unique.
func (f *Format) settleReset() error {
	units := []struct {
		reset   Reset
		field   string
		printed bool
	}{{Daily, "{dd}", f.has(day)}, {Monthly, "{mm}", f.has(month)}, {Yearly, "{yyyy}", f.hasCalendarYear() || f.hasFiscalYear()}}
	needed := false
	for _, unit := range units {
		if f.reset == "" && unit.printed {
			f.reset = unit.reset
		}
		if needed = needed || f.reset == unit.reset; needed && !unit.printed {
			return fmt.Errorf("numbers start again each %s, so without the %s they would repeat; add %s, or reset less often",
				f.reset, unit.reset, unit.field)
		}
	}
	if !needed && f.reset != "" && f.reset != Never {
		return fmt.Errorf("the reset is %.20q; use day, month, year or never", f.reset)
	}
	if !needed {
		f.reset = Never
	}
	return nil
}

// checkFiscalYear makes sure that a printed string shows its period where years do not start on 1 January.
//
// A year's start always needs a fiscal field. That also protects a series from the second release, which
// would ignore the start and count by the calendar, but refuses a field that it does not know.
func (f *Format) checkFiscalYear() error {
	switch given := f.yearStart != (YearStart{}); {
	case given && !f.hasFiscalYear():
		return fmt.Errorf("the year starts on %s, so the format must print the fiscal year; add {fy} or {fyyyy}", f.yearStart.Words())
	case !given && f.hasFiscalYear():
		return errors.New("it prints a fiscal year; say on which day the year starts, such as 04-01 for 1 April")
	case f.reset == Monthly && f.yearStart.day > 1 && !f.hasCalendarYear() && !f.has(day):
		return fmt.Errorf("a fiscal year has days of %s at its start and at its end, which would print alike; add {yyyy}, or reset each year",
			f.yearStart.month)
	}
	return nil
}

// Reset returns how often numbers start again at 1.
func (f *Format) Reset() Reset { return f.reset }

// YearStart returns the first day of the fiscal year, if the format has one.
func (f *Format) YearStart() YearStart { return f.yearStart }

// Width returns the width of the number, or 0 if it is not padded.
func (f *Format) Width() int { return f.width }

// HasScope reports whether the format prints a scope.
func (f *Format) HasScope() bool { return f.has(scope) }
