package idtext

import "time"

// ParseTimeOrDay is [ParseTime] for callers who use only the date. It also takes
// a date whose midnight a change of the clocks skips or repeats.
func ParseTimeOrDay(text string, zone *time.Location) (time.Time, error) {
	t, err := ParseTime(text, zone)
	if err != nil {
		if noon, noonErr := ParseTime(text+" 12:00", zone); noonErr == nil {
			return noon, nil
		}
	}
	return t, err
}
