package report

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// whole writes a count in full: 1,234,567.
func whole[N int | int64 | float64](n N) string {
	return english.Sprintf("%d", int64(math.Round(float64(n))))
}

// number writes a measurement in few characters: 0.0123, 12.3, 12,345, 12.3M.
func number(value float64) string {
	switch size := math.Abs(value); {
	case size >= 999.5e6:
		return number(value/1e9) + "G"
	case size >= 999_999.5:
		return threeDigits(value/1e6) + "M"
	case size >= 100:
		return whole(value)
	case size > 0 && size < 0.001:
		return "<0.001"
	default:
		return threeDigits(value)
	}
}

// short writes a round number for an axis: 0.001, 500, 20k, 1M.
func short(value float64) string {
	unit := 0
	for ; value >= 999.5 && unit < 4; unit++ {
		value /= 1000
	}
	return threeDigits(value) + []string{"", "k", "M", "G", "T"}[unit]
}

// ratio writes a multiple: 1.00, 1.88, 16.0, 1,024.
func ratio(value float64) string {
	switch {
	case value < 9.995:
		return fmt.Sprintf("%.2f", value)
	case value < 99.95:
		return fmt.Sprintf("%.1f", value)
	}
	return whole(value)
}

// share is a percentage that keeps 99.9 apart from 100, and a rare event apart from none.
func share(value float64) string { return number(value) + "%" }

func threeDigits(value float64) string { return strconv.FormatFloat(value, 'g', 3, 64) }

// span writes seconds in the unit that suits them.
func span(seconds float64) string {
	for _, unit := range []struct {
		name       string
		size, from float64
	}{{"days", 86400, 2}, {"h", 3600, 2}, {"min", 60, 2}, {"s", 1, 1}, {"ms", 1e-3, 1}} {
		if seconds >= unit.size*unit.from {
			return number(seconds/unit.size) + " " + unit.name
		}
	}
	if seconds == 0 {
		return "0 s"
	}
	return number(seconds*1e6) + " µs"
}

func duration(d time.Duration) string { return span(d.Seconds()) }
func micros(us float64) string        { return span(us / 1e6) }
func millis(ms float64) string        { return span(ms / 1e3) }
func percent(value float64) string    { return fmt.Sprintf("%.0f%%", value) }
func mebibytes(bytes float64) string  { return number(bytes/(1<<20)) + " MiB" }

func processes(n int) string {
	if n == 1 {
		return "1 process"
	}
	return whole(n) + " processes"
}
