package allocator

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	// upkeepInterval is under a minute, so that a change arrives within one.
	upkeepInterval     = 55 * time.Second
	leaseRetryInterval = 5 * time.Second
	firstProbeDelay    = 250 * time.Millisecond
	// retryInterval spaces probes, repeats of a failed reservation, and saves.
	retryInterval = time.Second
)

// tend is the allocator's one lasting goroutine.
func (a *Allocator) tend(leaseErr error) {
	leaseDue, rereadDue := time.Now().Add(leaseInterval(leaseErr)), time.Now().Add(upkeepInterval)
	var retryDue, saveDue time.Time
	for a.lifetime.Err() == nil {
		if a.link.Down() != nil {
			a.probeUntilUp()
			leaseDue = time.Time{}
		}
		if a.leaseInDoubt.Swap(false) || !time.Now().Before(leaseDue) {
			leaseDue = time.Now().Add(leaseInterval(a.keepLease(a.lifetime)))
			a.readiness.set(true)
		}
		if now := time.Now(); !now.Before(rereadDue) {
			rereadDue = now.Add(upkeepInterval)
			// A failure shows in the link, and the next round tries again.
			_ = a.reread(a.lifetime)
		}
		due := earlier(leaseDue, rereadDue)
		if !time.Now().Before(retryDue) && !a.retryReservations(due) {
			retryDue = time.Now().Add(retryInterval)
		}
		if !time.Now().Before(saveDue) && a.saveSequences() {
			saveDue = time.Now().Add(retryInterval)
		}
		for _, pause := range []time.Time{retryDue, saveDue} {
			if pause.After(time.Now()) {
				due = earlier(due, pause)
			}
		}
		select {
		case <-a.wake:
		case <-time.After(time.Until(due)):
		case <-a.lifetime.Done():
		}
	}
}

func (a *Allocator) nudge() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

// probeUntilUp makes the only connection attempts of an outage.
func (a *Allocator) probeUntilUp() {
	a.saveSequences()
	began := time.Now()
	for delay := firstProbeDelay; a.link.Down() != nil; delay = min(4*delay, retryInterval) {
		select {
		case <-time.After(time.Until(began.Add(delay + rand.N(delay/4)))):
		case <-a.lifetime.Done():
			return
		}
		began = time.Now()
		if err := a.link.Probe(a.lifetime); err != nil && a.lifetime.Err() == nil {
			a.probeFailed(err)
		}
	}
}

func (a *Allocator) keepLease(ctx context.Context) error {
	if a.settings.NoLease {
		return nil
	}
	if err := a.link.Down(); err != nil {
		return err
	}
	return a.lease.Upkeep(ctx, a.link.Installation())
}

func leaseInterval(lastErr error) time.Duration {
	if lastErr != nil {
		return leaseRetryInterval
	}
	return upkeepInterval
}

// retryReservations repeats failed reservations one at a time, so that locked
// rows cannot fill the pool. It reports whether it got through them all.
func (a *Allocator) retryReservations(deadline time.Time) bool {
	for a.link.Down() == nil && a.lifetime.Err() == nil && time.Now().Before(deadline) {
		sequence := a.retries.next()
		if sequence == nil {
			return true
		}
		sequence.buffer.Retry()
		if sequence.source.troubled() {
			a.retries.add(sequence)
			break
		}
	}
	return false
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
