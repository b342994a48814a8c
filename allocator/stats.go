package allocator

import (
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// Stats is a snapshot of an allocator. Counts run from its opening.
type Stats struct {
	Database  DatabaseStats
	Lease     LeaseStats
	Sequences []SequenceStats // by name
	// Outages counts all outages. RecentOutages has the last 20, oldest first.
	Outages       int64
	RecentOutages []Outage
}

// DatabaseStats describes the way to the database.
type DatabaseStats struct {
	Up bool
	// Cause is why it is not up.
	Cause string
	// Fences counts the times that this process skipped past writes which the
	// database may have lost.
	Fences int64
	// Reservations includes the ReservationFailures. ReservationTime is their
	// sum, and ReservationLatency their histogram.
	Reservations        int64
	ReservationFailures int64
	ReservationTime     time.Duration
	ReservationLatency  []LatencyBucket
}

// A LatencyBucket counts all reservations that took no longer than UpTo.
type LatencyBucket struct {
	UpTo  time.Duration
	Count int64
}

// LeaseStats says whether fallback IDs could be made, and for how long.
type LeaseStats struct {
	Ready bool
	// Cause is why it is not ready.
	Cause string
	// Worker is 0 without a lease.
	Worker      int64
	From, Until time.Time
	// Remaining is how long the lease lasts at its layouts' full rate. It stays
	// near two hours while renewals succeed. Its last 15 minutes are used up by
	// IDs alone, not by time.
	Remaining time.Duration
}

// SequenceStats describes one open sequence.
type SequenceStats struct {
	Name string
	// Numbers and FallbackIDs are the IDs handed out, by source. Numbers
	// includes those that cursors hold.
	Numbers     int64
	FallbackIDs int64
	// Buffered numbers last for BufferedFor at the recent Rate, in numbers a
	// second. While Rate is 0, BufferedFor is 0 too.
	Buffered    int64
	BufferedFor time.Duration
	Rate        float64
	// Fallback is the one in force: "snowflake", "snowflake53" or "none".
	Fallback string
	// Used is the part of the sequence's range that was reserved, by anyone,
	// when its row was last seen: 0 to 1. A sequence that cycles reports 0.
	Used                float64
	Reservations        int64
	ReservationFailures int64
	// Cause is why this sequence cannot reserve though the database is up.
	Cause string
}

// Stats takes time in proportion to the number of open sequences, and does not
// call the database.
func (a *Allocator) Stats() Stats {
	stats := Stats{Database: a.counters.snapshot()}
	cause := a.downCause()
	stats.Database.Up, stats.Database.Cause = cause == nil, causeText(cause)
	stats.RecentOutages, stats.Outages = a.outages.snapshot()

	lease := a.lease.Status()
	stats.Lease = LeaseStats{
		Ready: lease.Problem == nil, Cause: causeText(lease.Problem),
		Worker: lease.Worker, From: lease.From, Until: lease.Until, Remaining: lease.Remaining,
	}

	sequences := a.sequences.list()
	stats.Sequences = make([]SequenceStats, len(sequences))
	for i, sequence := range sequences {
		stats.Sequences[i] = sequence.source.stats()
	}
	slices.SortFunc(stats.Sequences, func(a, b SequenceStats) int { return strings.Compare(a.Name, b.Name) })
	return stats
}

func (s *source) stats() SequenceStats {
	buffer := s.sequence.buffer.Status()
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := SequenceStats{
		Name: s.sequence.name, Numbers: buffer.Issued, FallbackIDs: s.fallbackIDs, Buffered: buffer.Buffered, Rate: buffer.Rate,
		Fallback: string(s.fallback), Reservations: s.reservations, ReservationFailures: s.failures,
	}
	if s.trouble != nil {
		stats.Cause = s.trouble.Error()
	}
	if buffer.Rate > 0 {
		stats.BufferedFor = time.Duration(min(float64(buffer.Buffered)/buffer.Rate*float64(time.Second), math.MaxInt64/2))
	}
	if !s.account.Row.Cycle {
		stats.Used = s.account.Row.Fullness()
	}
	return stats
}

func causeText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

var latencyBounds = [...]time.Duration{
	time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond, time.Second, 2500 * time.Millisecond,
}

type counters struct {
	fences   atomic.Int64
	failures atomic.Int64
	time     atomic.Int64
	latency  [len(latencyBounds) + 1]atomic.Int64
}

func (c *counters) reservation(took time.Duration, failed bool) {
	bucket, _ := slices.BinarySearch(latencyBounds[:], took)
	c.latency[bucket].Add(1)
	c.time.Add(int64(took))
	if failed {
		c.failures.Add(1)
	}
}

func (c *counters) snapshot() DatabaseStats {
	stats := DatabaseStats{Fences: c.fences.Load(), ReservationFailures: c.failures.Load(), ReservationTime: time.Duration(c.time.Load())}
	for i, bound := range latencyBounds {
		stats.Reservations += c.latency[i].Load()
		stats.ReservationLatency = append(stats.ReservationLatency, LatencyBucket{bound, stats.Reservations})
	}
	stats.Reservations += c.latency[len(latencyBounds)].Load()
	return stats
}
