package health

import (
	"math/rand/v2"
	"time"
)

const (
	// upkeepInterval is under a minute, so that an admin's change arrives within one.
	upkeepInterval = 55 * time.Second
	checkInterval  = 5 * time.Minute
	// A probe or a lease that has failed is tried again after firstDelay, and then
	// less often: down to a probe each retryInterval, and a lease each maxLeaseDelay.
	firstDelay    = 250 * time.Millisecond
	retryInterval = time.Second
	maxLeaseDelay = 5 * time.Second
)

// A Job is a kind of background work.
type Job uint8

// The jobs, most urgent first.
const (
	// Probe checks whether the outage is over, and ends in [Monitor.Probed].
	Probe Job = iota + 1
	// Check lets the store take note of a restart that no call has run into.
	Check
	// KeepLease takes or renews the lease, and ends in [Monitor.LeaseTried].
	KeepLease
	// Reread reads the rows in use again.
	Reread
	// Retry repeats one row's failed reservation, and ends in [Monitor.Retried].
	Retry
)

// A Task is what to do next.
type Task struct {
	// Job is 0 if there is nothing to do before Due, or [Monitor.Wake].
	Job Job
	Due time.Time
	// Row is that of a Retry.
	Row *Row
}

type schedule struct {
	probeDue, checkDue, leaseDue, rereadDue time.Time
	probeDelay, leaseDelay                  time.Duration
	retries                                 []retry // oldest first
}

type retry struct {
	row *Row
	due time.Time
}

func newSchedule(now time.Time) schedule {
	return schedule{checkDue: now.Add(checkInterval), rereadDue: now.Add(upkeepInterval)}
}

func (s *schedule) startProbing(now time.Time) {
	s.probeDelay = firstDelay
	s.planProbe(now)
}

// planProbe adds jitter, so that a fleet does not knock all at once.
func (s *schedule) planProbe(now time.Time) {
	s.probeDue = now.Add(s.probeDelay + rand.N(s.probeDelay/4))
	s.probeDelay = min(4*s.probeDelay, retryInterval)
}

// resume follows an outage, in which the lease has run down and buffers have emptied.
func (s *schedule) resume(now time.Time) {
	s.checkDue = now.Add(checkInterval)
	s.leaseDue, s.leaseDelay = time.Time{}, 0
	for i := range s.retries {
		s.retries[i].due = time.Time{}
	}
}

func (s *schedule) leaseTried(now time.Time, err error) {
	if err == nil {
		s.leaseDelay = 0
		return
	}
	s.leaseDelay = min(max(2*s.leaseDelay, firstDelay), maxLeaseDelay)
	s.leaseDue = now.Add(s.leaseDelay)
}

// Step returns the most urgent task that is due, and plans the next of its kind.
// Tasks are for one goroutine at a time, so failing rows take up one connection.
func (m *Monitor) Step(now time.Time) Task {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &m.schedule
	if m.Snapshot().State == Down {
		if now.Before(s.probeDue) {
			return Task{Due: s.probeDue}
		}
		s.planProbe(now)
		return Task{Job: Probe}
	}
	switch {
	case !now.Before(s.checkDue): // it can wait for the next upkeep, so it is in no Due
		s.checkDue = now.Add(checkInterval)
		return Task{Job: Check}
	case !now.Before(s.leaseDue):
		s.leaseDue = now.Add(upkeepInterval)
		return Task{Job: KeepLease}
	case !now.Before(s.rereadDue):
		s.rereadDue = now.Add(upkeepInterval)
		return Task{Job: Reread}
	case len(s.retries) == 0:
		return Task{Due: earlier(s.leaseDue, s.rereadDue)}
	case now.Before(s.retries[0].due):
		return Task{Due: earlier(s.retries[0].due, earlier(s.leaseDue, s.rereadDue))}
	}
	row := s.retries[0].row
	s.retries, row.queued = s.retries[1:], false
	return Task{Job: Retry, Row: row}
}

// MakeDue has [Monitor.Step] return the given jobs without further wait. Retries keep their turn.
func (m *Monitor) MakeDue(jobs ...Job) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &m.schedule
	for _, job := range jobs {
		switch job {
		case Probe:
			s.probeDue = time.Time{}
		case Check:
			s.checkDue = time.Time{}
		case KeepLease:
			s.leaseDue = time.Time{}
		case Reread:
			s.rereadDue = time.Time{}
		}
	}
	m.wakeLoop()
}

// Wake returns a channel that delivers when a task may have come due early.
func (m *Monitor) Wake() <-chan struct{} { return m.wake }

func (m *Monitor) wakeLoop() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
