package numberformat

import (
	"fmt"
	"strings"
	"time"
)

// A YearStart is the day on which a fiscal year begins. The zero value stands for no fiscal year.
type YearStart struct {
	month time.Month
	day   int
}

// NewYearStart refuses a day that not every year has.
func NewYearStart(month time.Month, day int) (YearStart, error) {
	const commonYear = 2001
	if t := time.Date(commonYear, month, day, 0, 0, 0, 0, time.UTC); t.Month() != month || t.Day() != day {
		return YearStart{}, fmt.Errorf("the year cannot start on day %d of month %d: give a day that every year has", day, month)
	}
	return YearStart{month, day}, nil
}

var dateSeparators = strings.NewReplacer("-", " ", "/", " ")

// ParseYearStart reads 04-01, April 1 or 1 April. The empty string gives the zero value.
func ParseYearStart(text string) (YearStart, error) {
	words := strings.Join(strings.Fields(dateSeparators.Replace(text)), " ")
	if words == "" {
		return YearStart{}, nil
	}
	for i, layout := range []string{"1 2", "January 2", "Jan 2", "2 January", "2 Jan"} {
		t, err := time.Parse(layout, words)
		if err != nil {
			continue
		}
		start, err := NewYearStart(t.Month(), t.Day())
		if i == 0 && start.looksSwapped() {
			return YearStart{}, fmt.Errorf("the year's start %q could be 1 %s or %s: the month comes first, so write %02d-01, or name the month",
				text, time.Month(start.day), start.Words(), start.day)
		}
		return start, err
	}
	return YearStart{}, fmt.Errorf("the year's start is %.20q: give the month and then the day, such as 04-01 for 1 April", text)
}

// looksSwapped reports whether s, in digits, is more likely the first of a month with the day in front.
func (s YearStart) looksSwapped() bool { return s.month == time.January && s.day > 1 && s.day <= 12 }

// String returns the form that is stored, which [ParseYearStart] reads.
func (s YearStart) String() string {
	switch {
	case s == YearStart{}:
		return ""
	case s.looksSwapped():
		return s.Words()
	}
	return fmt.Sprintf("%02d-%02d", s.month, s.day)
}

// Words returns a form that nobody can misread, such as 1 April.
func (s YearStart) Words() string { return fmt.Sprint(s.day, " ", s.month) }

// onOrBefore returns the first day of the year that holds date.
func (s YearStart) onOrBefore(date Date) Date {
	first := Date{date.Year, max(s.month, time.January), max(s.day, 1)}
	if date.Month < first.Month || date.Month == first.Month && date.Day < first.Day {
		first.Year--
	}
	return first
}
