package sequence

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

const (
	// DefaultCover is an hour, which outlasts an ordinary outage.
	DefaultCover = 3600
	// CoverLimit is the most that the column cover holds.
	CoverLimit = math.MaxUint32
)

// ParseCover reads a duration, such as 90m or "1h 30m", and returns its seconds. It refuses
// a bare number, which one person would mean as seconds and the next as minutes or as IDs.
func ParseCover(text string) (int64, error) {
	cover, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(text), "")))
	switch {
	case err != nil:
		return 0, errors.New("give a duration in h, m or s, such as 4h or 90m, or 0")
	case cover < 0 || cover > CoverLimit*time.Second || cover%time.Second != 0:
		return 0, fmt.Errorf("give whole seconds, from 0 to %ds", int64(CoverLimit))
	}
	return int64(cover / time.Second), nil
}

// FormatCover returns what [ParseCover] reads, without the units that are zero: 5400 is 1h30m.
func FormatCover(seconds int64) string {
	text := (time.Duration(seconds) * time.Second).String()
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(text)
}
