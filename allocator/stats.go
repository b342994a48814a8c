package allocator

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/sequence"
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

// An Outage is a time in which the database, or some sequence's row, could not
// be written.
type Outage struct {
	// End is zero while it lasts.
	Start, End time.Time
	Cause      string
	// FallbackIDs is how many were handed out. All lie from FirstID to LastID.
	FallbackIDs     int64
	FirstID, LastID int64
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
	// includes those that cursors hold, and the IDs of a sequence by time.
	Numbers     int64
	FallbackIDs int64
	// Buffered numbers last for BufferedFor at the recent Rate, in numbers a
	// second. Both are 0 while too few have been drawn to tell.
	Buffered    int64
	BufferedFor time.Duration
	Rate        float64
	// Cover is how long the buffered numbers should last. BelowCover is empty unless
	// max_step or the failover gap keeps them short of that at the rate of the
	// last minute or two. It then names the cause and the remedy.
	Cover      time.Duration
	BelowCover string
	// Fallback is the one in force: "snowflake", "snowflake53" or "none".
	Fallback string
	// Used is the part of the sequence's range that was reserved, by anyone,
	// when its row was last seen: 0 to 1. Left is how many numbers remained.
	// The range ends where a remembered column does, if that comes first. A
	// sequence that cycles, is by time or is gone reports 0 for both.
	Used                float64
	Left                int64
	Reservations        int64
	ReservationFailures int64
	// Cause is why this sequence cannot reserve though the database is up: its row
	// is locked or failing, or within the last two minutes was exhausted, gone or invalid.
	Cause string
}

// Stats takes time in proportion to the number of open sequences, and does not
// call the database.
func (a *Allocator) Stats() Stats {
	cause := a.downCause()
	database := DatabaseStats{Up: cause == nil, Cause: causeText(cause), Fences: a.counters.Fences.Load(), ReservationFailures: a.counters.Failures.Load()}
	var histogram []health.Bucket
	database.Reservations, database.ReservationTime, histogram = a.counters.Reservations()
	for _, bucket := range histogram {
		database.ReservationLatency = append(database.ReservationLatency, LatencyBucket(bucket))
	}
	stats := Stats{Database: database}

	lease := a.lease.Status()
	stats.Lease = LeaseStats{
		Ready: lease.Problem == nil, Cause: causeText(a.explainLease(lease.Problem)),
		Worker: lease.Worker, From: lease.From, Until: lease.Until, Remaining: lease.Remaining,
	}

	sequences := a.sequences.list()
	stats.Sequences = make([]SequenceStats, len(sequences))
	for i, sequence := range sequences {
		stats.Sequences[i] = sequence.source.stats()
	}
	slices.SortFunc(stats.Sequences, func(a, b SequenceStats) int { return strings.Compare(a.Name, b.Name) })

	// These come last, as the sequences have just reported their fallback IDs.
	recent, total := a.health.Outages()
	for _, outage := range recent {
		stats.RecentOutages = append(stats.RecentOutages, Outage(outage))
	}
	stats.Outages = total
	return stats
}

// downCause returns why the database is not up, or nil.
func (a *Allocator) downCause() error {
	switch now := a.health.Snapshot(); now.State {
	case health.Down:
		return now.Failure
	case health.Closed:
		return ErrClosed
	}
	return nil
}

// refusalShownFor keeps a dropped sequence that nobody asks for from failing for ever.
const refusalShownFor = 2 * time.Minute

func (s *source) stats() SequenceStats {
	buffer := s.sequence.buffer.Status()
	stats := SequenceStats{
		Name: s.sequence.Name(), Numbers: buffer.Issued + s.idsByTime.Load(), FallbackIDs: s.fallbackIDs.Load().Count(),
		Buffered: buffer.Buffered, Rate: buffer.Rate, Fallback: string(sequence.FallbackNone),
	}
	if buffer.Rate > 0 {
		stats.BufferedFor = time.Duration(min(float64(buffer.Buffered)/buffer.Rate*float64(time.Second), math.MaxInt64/2))
	}
	if layout := s.inOutage.Load(); layout != nil {
		stats.Fallback = layout.Name()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stats.Reservations, stats.ReservationFailures = s.reservations, s.failures
	stats.Cover, stats.BelowCover = s.state.Row.BufferCover().Time, s.state.Row.WhyBelowCover(buffer.Wanted)
	if failure := s.health.Failure(); failure != nil {
		stats.Cause = failure.Error()
	} else if s.refusal != nil && time.Since(s.refusal.at) < refusalShownFor {
		stats.Cause = s.refusal.err.Error()
	}
	if row := s.state.Row; s.unusable == nil && !row.Cycle && !row.ByTime() {
		stats.Used, stats.Left = row.Fullness(), row.LeftInColumns()
	}
	return stats
}

func causeText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
