// Package health is the one place that says what is failing in a process: the
// database, or single rows. It also says what to try next, and keeps the history
// of outages.
//
// It does no I/O and reads no clock. A transition returns events, which the
// caller logs once the mutex is free.
package health

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

// A State says how the database is doing.
//
//	from                     on                     to
//	Recovering               LeaseTried             Up
//	Up, Recovering           FenceBegan             Fencing
//	Fencing                  FenceEnded             Recovering
//	Up, Recovering, Fencing  DatabaseLost           Down
//	Up, Recovering, Fencing  CallFailed, not Alive  Down
//	Down                     Probed, with no error  Recovering
//	any                      Close                  Closed
type State uint8

// The states.
const (
	// Recovering means that the database answers, but the lease has not been
	// renewed since it did not. A process starts here.
	Recovering State = iota
	// Up means that callers with an empty buffer wait for the database. Single
	// rows may be failing.
	Up
	// Fencing means that the database answers, but reservations wait for a fence.
	// A caller falls back only when it has waited for the whole timeout.
	Fencing
	// Down is an outage of the whole database: nobody waits, and only probes and the fences that they call for are sent.
	Down
	// Closed is final.
	Closed
)

// A Failure is an error for which a fallback ID may stand in. Only a [Monitor] makes one.
type Failure struct{ error }

func (f *Failure) Unwrap() error { return f.error }

// A Snapshot is the state at one moment. It never changes.
type Snapshot struct {
	State State
	// Failure is why the database is down, which may no longer be why it went.
	// It is nil in every other state.
	Failure *Failure
	// Uptime ends when the database is found to be down, or at Close. Calls in
	// flight end with it.
	Uptime context.Context
	// Changed is closed when there is a newer snapshot.
	Changed <-chan struct{}
}

// An Event is something to log.
type Event struct {
	Level   slog.Level
	Message string
	Attrs   []slog.Attr
	// Ended is the outage that has ended, if that is the event. Its
	// [Monitor.Summary] belongs in the log, once all its IDs have been counted.
	Ended *Outage
}

func event(level slog.Level, message string, attrs ...slog.Attr) []Event {
	return []Event{{Level: level, Message: message, Attrs: attrs}}
}

// A Monitor is the state machine. It is safe for concurrent use.
type Monitor struct {
	snapshot atomic.Pointer[Snapshot]
	aliveAt  atomic.Pointer[time.Time]
	wake     chan struct{}

	mu        sync.Mutex
	changed   chan struct{}
	endUptime context.CancelCauseFunc
	// failingRows and overdue, beside the state Down, are what keeps an outage going.
	failingRows int
	overdue     bool // a caller has waited out the timeout during this fence
	schedule    schedule
	history     history
}

// NewMonitor returns a monitor in the state [Recovering].
func NewMonitor(now time.Time) *Monitor {
	m := &Monitor{wake: make(chan struct{}, 1), changed: make(chan struct{}), schedule: newSchedule(now)}
	first := Snapshot{State: Recovering}
	first.Uptime, m.endUptime = context.WithCancelCause(context.Background())
	m.Alive(time.Time{})
	m.publish(first)
	return m
}

// Snapshot takes no lock.
func (m *Monitor) Snapshot() *Snapshot { return m.snapshot.Load() }

func (m *Monitor) publish(next Snapshot) {
	previous := m.changed
	m.changed = make(chan struct{})
	next.Changed = m.changed
	m.snapshot.Store(&next)
	close(previous)
	m.wakeLoop()
}

// Alive takes note that a reservation has been committed, or a probe has passed.
func (m *Monitor) Alive(now time.Time) { m.aliveAt.Store(&now) }

// AliveAt returns the time of the last [Monitor.Alive], or the zero time. It takes no lock.
func (m *Monitor) AliveAt() time.Time { return *m.aliveAt.Load() }

// CallFailed takes a call that has failed for the whole timeout, and had asked for a probe
// at probedAt. That is an outage unless the database has been alive since. Otherwise
// the fault lies with the call's row, or with what it asked for. A zero probedAt, which
// is a probe's own, starts no outage.
func (m *Monitor) CallFailed(now, probedAt time.Time, cause error) []Event {
	uptime := m.Snapshot().Uptime
	if !m.AliveAt().Before(probedAt) {
		return nil
	}
	return m.DatabaseLost(now, uptime, cause)
}

// DatabaseLost starts an outage. uptime is the [Snapshot.Uptime] in which the failure
// was met: a failure from an earlier one is ignored.
func (m *Monitor) DatabaseLost(now time.Time, uptime context.Context, cause error) []Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	if uptime.Err() != nil {
		return nil
	}
	next := *m.Snapshot()
	next.State, next.Failure, m.overdue = Down, &Failure{cause}, false
	m.schedule.startProbing(now)
	m.history.begin(now, cause)
	// The snapshot comes first, so that the calls which now end find their outage.
	m.publish(next)
	m.endUptime(cause)
	return append(event(slog.LevelWarn, "database unavailable", slog.Any("cause", cause)), needsPerson(cause)...)
}

func needsPerson(cause error) []Event {
	if store.Classify(cause) != store.NeedsPerson {
		return nil
	}
	return event(slog.LevelError, "database unavailable until someone acts", slog.Any("cause", cause))
}

// Probed takes the outcome of a probe. Success ends the outage.
func (m *Monitor) Probed(now time.Time, err error) []Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := *m.Snapshot()
	switch {
	case next.State != Down, err != nil && err.Error() == next.Failure.Error():
		return nil
	case err != nil:
		next.Failure = &Failure{err}
		m.publish(next)
		return needsPerson(err)
	}
	next.State, next.Failure = Recovering, nil
	next.Uptime, m.endUptime = context.WithCancelCause(context.Background())
	// What failed as the database went is no reason to go on falling back.
	events := event(slog.LevelInfo, "database available")
	for _, retry := range m.schedule.retries {
		events = append(events, m.clearFailure(retry.row)...)
	}
	m.schedule.resume(now)
	m.publish(next)
	return append(events, m.endOutageIfOver(now)...)
}

// FenceBegan has callers wait for a fence, unless there is an outage anyway.
func (m *Monitor) FenceBegan() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if next := *m.Snapshot(); next.State == Up || next.State == Recovering {
		next.State = Fencing
		m.publish(next)
	}
}

// FenceOverdue returns the [Failure] for a caller who has waited out the timeout for
// a fence, or nil if that has ended. Its fallback ID goes on record as an outage's.
func (m *Monitor) FenceOverdue(now time.Time, cause error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.Snapshot().State != Fencing {
		return nil
	}
	m.overdue = true
	m.history.begin(now, cause)
	return &Failure{cause}
}

// FenceEnded lets reservations go on.
func (m *Monitor) FenceEnded(now time.Time) []Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := *m.Snapshot()
	if next.State != Fencing {
		return nil
	}
	next.State, m.overdue, m.schedule.leaseDue = Recovering, false, time.Time{}
	m.publish(next)
	return m.endOutageIfOver(now)
}

// LeaseTried takes the outcome of a [KeepLease]. It publishes a snapshot in any case,
// which wakes those who wait for a lease.
func (m *Monitor) LeaseTried(now time.Time, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := *m.Snapshot()
	if next.State == Recovering {
		next.State = Up
	}
	m.schedule.leaseTried(now, err)
	m.publish(next)
}

// Close ends the calls in flight, with cause, and any outage.
func (m *Monitor) Close(now time.Time, cause error) []Event {
	m.mu.Lock()
	defer m.mu.Unlock()
	next := *m.Snapshot()
	next.State, next.Failure = Closed, nil
	m.publish(next)
	m.endUptime(cause)
	return m.history.end(now, "closed during an outage")
}

func (m *Monitor) endOutageIfOver(now time.Time) []Event {
	if m.Snapshot().State == Down || m.failingRows > 0 || m.overdue {
		return nil
	}
	return m.history.end(now, "outage over")
}
