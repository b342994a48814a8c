package health

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"
)

// A Row is the health of one sequence's row. While the database is up a row can
// fail alone, as when an admin keeps it locked. Only a [Monitor] changes it.
type Row struct {
	Name string

	failure atomic.Pointer[Failure]
	queued  bool // for a retry; under the monitor's mutex
}

// Failure returns why the row cannot be reserved from, or nil. It takes no lock.
func (r *Row) Failure() *Failure { return r.failure.Load() }

// RowFailed takes note of a reservation that got no answer, and returns what to
// tell those who waited for it. Later callers do not wait, until a retry succeeds.
//
// uptime is the [Snapshot.Uptime] in which the reservation began. If that has ended, an outage
// of the database has failed the reservation, which says nothing against the row.
func (m *Monitor) RowFailed(now time.Time, uptime context.Context, row *Row, cause error) (*Failure, []Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	failure := &Failure{cause}
	if m.Snapshot().State == Closed {
		return failure, nil
	}
	m.queueRetry(now, row)
	if uptime.Err() != nil || row.failure.Swap(failure) != nil {
		return failure, nil
	}
	m.failingRows++
	m.history.begin(now, fmt.Errorf("sequence %q: %w", row.Name, cause))
	return failure, event(slog.LevelWarn, "sequence unavailable", slog.String("biz_tag", row.Name), slog.Any("cause", cause))
}

// RowAnswered takes note that the database has answered a reservation, if only
// to say that the sequence is exhausted.
func (m *Monitor) RowAnswered(now time.Time, row *Row) []Event {
	if row.Failure() == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return append(m.clearFailure(row), m.endOutageIfOver(now)...)
}

// Retried ends a [Retry]. A row that still fails is queued again, even if no
// reservation was made because another call on it was in flight.
func (m *Monitor) Retried(now time.Time, row *Row) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if row.Failure() != nil {
		m.queueRetry(now, row)
	}
}

func (m *Monitor) clearFailure(row *Row) []Event {
	if row.failure.Swap(nil) == nil {
		return nil
	}
	m.failingRows--
	return event(slog.LevelInfo, "sequence available", slog.String("biz_tag", row.Name))
}

func (m *Monitor) queueRetry(now time.Time, row *Row) {
	if !row.queued {
		row.queued = true
		m.schedule.retries = append(m.schedule.retries, retry{row, now.Add(retryInterval)})
		m.wakeLoop()
	}
}
