package numberformat

import (
	"fmt"
	"strconv"
)

// A Template is a format with all but the number filled in.
type Template struct {
	prefix, suffix string
	width          int
}

// Template fills in a date and a scope. It refuses a year that the format
// cannot tell from others, and so the zero time too.
func (f *Format) Template(date Date, scopeText string) (Template, error) {
	first, last := 1900, 9999
	switch {
	case (f.has(shortYear) || f.has(shortFiscalYear)) && !f.has(year) && !f.has(fiscalYear):
		first, last = 2000, 2099
	case f.hasFiscalYear():
		last-- // so that {fyyyy+1} keeps its width
	}
	fiscal := f.yearStart.onOrBefore(date).Year
	if fiscal < first || date.Year > last {
		return Template{}, fmt.Errorf("the date is %s, and this format serves the years %d to %d: check the time that was given", date, first, last)
	}
	template := Template{width: f.width}
	var text []byte
	for _, p := range f.parts {
		switch p.field {
		case literal:
			text = append(text, p.text...)
		case year:
			text = appendPadded(text, int64(date.Year), 4)
		case shortYear:
			text = appendPadded(text, int64(date.Year%100), 2)
		case fiscalYear:
			text = appendPadded(text, int64(fiscal+p.later), 4)
		case shortFiscalYear:
			text = appendPadded(text, int64((fiscal+p.later)%100), 2)
		case month:
			text = appendPadded(text, int64(date.Month), 2)
		case day:
			text = appendPadded(text, int64(date.Day), 2)
		case scope:
			text = append(text, scopeText...)
		case number:
			template.prefix, text = string(text), text[:0]
		}
	}
	template.suffix = string(text)
	return template, nil
}

// Print returns the string for number n, which gets longer if n outgrows its width.
func (t *Template) Print(n int64) string {
	// This stays on the stack, so the string is the only allocation.
	text := make([]byte, 0, MaxLength+maxWidth)
	return string(append(appendPadded(append(text, t.prefix...), n, t.width), t.suffix...))
}

func appendPadded(text []byte, n int64, width int) []byte {
	const zeros = "000000000000000000"
	digits := strconv.AppendInt(make([]byte, 0, 20), n, 10)
	return append(append(text, zeros[:max(0, width-len(digits))]...), digits...)
}
