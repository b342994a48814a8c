package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

const (
	// timeout is the allocator's default.
	timeout = 2 * time.Second
	// recoveryTime is how long after its last real fault a process may still fall
	// back: for a call to time out, a probe or a retry to come due, and that to succeed.
	recoveryTime = 6 * time.Second
	// slowestFairReply is the longest that a call takes when nothing is wrong.
	slowestFairReply = 5 * time.Millisecond
	// wholeDatabase stands for every row.
	wholeDatabase = ""
)

var (
	errFalseAlarm    = errors.New("a fallback ID without a real failure")
	errNeedlessFence = errors.New("a fence though nothing can have been lost")
)

// A spell is a time in which calls are answered with an error that is no failure.
type spell struct {
	from, until time.Time
	err         error
}

func (s spell) active() bool { return time.Now().Before(s.until) }

// over reports whether a call that has met the spell has surely ended. Only then
// may it meet another, or the two could add up to the timeout.
func (s spell) over() bool { return time.Since(s.until) > 2*timeout }

// beBusy has the database turn away all of a host's calls, for less than the timeout.
func beBusy(w *world, h *host) {
	err, length := pick(w.dice, store.ErrConflict, store.ErrLocked, store.ErrConnectionDenied, store.ErrWrongNode), w.dice.span(time.Millisecond, time.Second)
	w.locked(func() {
		if h.busy.over() && !slices.ContainsFunc(w.names, func(name string) bool { return !w.locks[name].over() }) {
			h.busy = spell{time.Now(), time.Now().Add(length), err}
			w.record("%s finds the database busy for %s: %v", h.name, length, err)
		}
	})
	callSequence(w, h)
}

// lockRow has an admin hold a row, perhaps for longer than the timeout.
func lockRow(w *world, h *host) {
	name, length := pick(w.dice, w.names...), w.dice.span(10*time.Millisecond, 20*time.Second)
	w.locked(func() {
		if w.locks[name].over() && !slices.ContainsFunc(w.hosts, func(h *host) bool { return !h.busy.over() }) {
			w.locks[name] = spell{time.Now(), time.Now().Add(length), store.ErrLocked}
			w.record("%s is locked for %s", name, length)
		}
	})
	callSequence(w, h)
}

// turnAway returns the error of a call that finds the database busy, or nil. It needs the world's lock.
func (p *process) turnAway() error {
	if !p.host.busy.active() {
		return nil
	}
	p.world.tally["busy calls"]++
	// It is no failure, but may draw out the recovery from one.
	for name := range p.faults {
		if p.failedSince(name, time.Now()) {
			p.faults[name] = time.Now()
		}
	}
	return p.host.busy.err
}

// awaitRow waits for a row's lock as MySQL does, for a second at most.
func (p *process) awaitRow(ctx context.Context, name string) (err error) {
	var lock spell
	p.world.locked(func() { lock = p.world.locks[name] })
	if !lock.active() {
		return nil
	}
	defer p.inFlight()()
	sleep(ctx, min(time.Second, time.Until(lock.until)))
	p.world.locked(func() {
		if !lock.active() && ctx.Err() == nil {
			// This call gets through, but its callers may have waited out the timeout by now.
			if lock.until.Sub(lock.from) > timeout {
				p.faults[name] = time.Now()
			}
			return
		}
		err = lock.err
		p.meetLock(name)
	})
	return err
}

// meetLock notes a call that finds a row locked. It needs the world's lock.
func (p *process) meetLock(name string) {
	p.world.tally["calls on locked rows"]++
	// A call's timeout runs from when it was sent, which may be just before the lock was taken.
	if time.Since(p.world.locks[name].from) >= timeout-slowestFairReply || p.failedSince(name, time.Now()) {
		p.faults[name] = time.Now()
	}
}

// faulty notes a call that the network or the server really fails, until done is called.
func (p *process) faulty() (done func()) {
	p.world.locked(func() { p.faultyCalls++ })
	return func() {
		p.world.locked(func() { p.faultyCalls, p.faults[wholeDatabase] = p.faultyCalls-1, time.Now() })
	}
}

// failedSince reports whether a caller who came at the given time may have met
// a failure of the row, or of the whole database. It needs the world's lock.
func (p *process) failedSince(name string, since time.Time) bool {
	since = since.Add(-recoveryTime)
	return p.faultyCalls > 0 || p.faults[wholeDatabase].After(since) || p.faults[name].After(since) || p.world.flappedAt.After(since)
}

// checkCause needs the world's lock.
func (p *process) checkCause(name string, id int64, askedAt time.Time) error {
	if p.forced || p.failedSince(name, askedAt) {
		return nil
	}
	return fmt.Errorf("%w: %s handed out %s %d", errFalseAlarm, p.name, name, id)
}
