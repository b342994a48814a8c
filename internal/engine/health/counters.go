package health

import (
	"slices"
	"sync/atomic"
	"time"
)

var latencyBounds = [...]time.Duration{
	time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond, time.Second, 2500 * time.Millisecond,
}

// Counters add up a process's reservations and fences. They decide nothing, and
// take no lock. The zero value is ready.
type Counters struct {
	Fences   atomic.Int64
	Failures atomic.Int64 // of reservations

	time    atomic.Int64
	latency [len(latencyBounds) + 1]atomic.Int64
}

// A Bucket counts all reservations that took no longer than UpTo.
type Bucket struct {
	UpTo  time.Duration
	Count int64
}

// Reservation counts one, whatever its outcome.
func (c *Counters) Reservation(took time.Duration) {
	bucket, _ := slices.BinarySearch(latencyBounds[:], took)
	c.latency[bucket].Add(1)
	c.time.Add(int64(took))
}

// Reservations returns their number, the sum of their times, and the histogram of those.
func (c *Counters) Reservations() (count int64, sum time.Duration, histogram []Bucket) {
	for i, bound := range latencyBounds {
		count += c.latency[i].Load()
		histogram = append(histogram, Bucket{bound, count})
	}
	return count + c.latency[len(latencyBounds)].Load(), time.Duration(c.time.Load()), histogram
}
