package sequence

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/idalloc/idalloc/segment"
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

// A Cover says how many numbers a buffer keeps in memory.
type Cover struct {
	// Time is how long they should last at the measured rate.
	Time time.Duration
	// Limit is the largest reservation. A buffer that holds nine tenths of it reserves no more.
	Limit int64
}

// Numbers returns how many last for the cover's time, whatever its limit.
func (c Cover) Numbers(rate float64) int64 { return int64(min(rate*c.Time.Seconds(), math.MaxInt64/2)) }

// BufferCover returns the cover that a process's buffer keeps.
func (r Row) BufferCover() Cover {
	if r.Unbuffered() || r.ByTime() {
		return Cover{}
	}
	cover := Cover{Time: time.Duration(r.Cover) * time.Second, Limit: r.ReservationLimit()}
	if r.Cycle {
		// No reservation is longer than one cycle, so a larger buffer would take many.
		rules, start := r.Rules(), r.Rules().Min
		if r.IncrementBy < 0 {
			start = rules.Max
		}
		cover.Limit = min(cover.Limit, rules.Left(segment.Counter{Next: start}))
	}
	return cover
}

// ReservesAtOpening reports whether a process takes one step before anyone asks for a
// number. Each start then loses that step, so the sequence must have a million to spare.
func (r Row) ReservesAtOpening() bool {
	return r.Cover > 0 && !r.Unbuffered() && !r.ByTime() && !r.Cycle && r.Step <= r.LeftInColumns()/1_000_000
}

// WhyBelowCover says what keeps a process from holding the numbers that its cover
// asks for, and the remedy. It returns "" if nothing does that an admin could raise.
func (r Row) WhyBelowCover(wanted int64) string {
	if wanted <= r.ReservationLimit() || r.Cycle {
		return ""
	}
	need := withHeadroom(wanted)
	causes, remedies := []string(nil), []string(nil)
	if r.LargestSegment() < wanted {
		causes, remedies = append(causes, "max_step"), append(remedies, fmt.Sprintf("max_step to %d", need))
	}
	// The default gap of a sequence with no fallback grows with max_step, so judge the gap as it would then be.
	r.MaxStep = max(r.MaxStep, need)
	if r.ReservationLimit() < wanted {
		causes, remedies = append(causes, "the failover gap"), append(remedies, fmt.Sprintf("failover_gap to %d", need*minSegmentsPerGap))
	}
	remedy := "raise " + strings.Join(remedies, " and ") + ", or lower cover"
	if r.LeftInColumns()/minSegmentsPerGap < need*minSegmentsPerGap {
		remedy = "it has too few numbers left to spare more, so lower cover"
	}
	return fmt.Sprintf("its cover of %s is cut short by %s: %s", FormatCover(r.Cover), strings.Join(causes, " and "), remedy)
}

// withHeadroom rounds up to a power of ten, so that advice holds while the rate wavers.
func withHeadroom(numbers int64) int64 {
	return int64(min(math.Pow10(int(math.Ceil(math.Log10(float64(numbers))))), StepLimit))
}
