package guard

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/store"
)

// maxFencesPerCall ends a call at an address that leads to one server after another.
const maxFencesPerCall = 3

// An inconclusive error ends a call whose timeout says nothing about the database
// or the row. Such a call is made once more.
type inconclusive struct{ error }

// Do runs op on the guarded store until it gets an answer or the timeout has passed.
// op must be safe to repeat. Any call of [store.Store] is, since a write of unknown
// outcome is only ever a gap.
func (c Client) Do(ctx context.Context, op func(context.Context, store.Store) error) (err error) {
	for fences, repeated := 0, false; fences < maxFencesPerCall; {
		uptime, unavailable := c.awaitFence(ctx)
		if unavailable != nil {
			return unavailable
		}
		call := call{Client: c, uptime: uptime, op: func(ctx context.Context) error { return op(ctx, c.guard.inner) }}
		switch err = call.run(ctx); {
		case errors.Is(err, store.ErrOtherServer):
			fences++
		case uptime.Err() != nil && ctx.Err() == nil && store.Classify(err) != store.Answer:
			// An outage has ended it. If that is over already, it is no cause to fall back.
		case errors.As(err, new(inconclusive)) && !repeated:
			repeated = true
		default:
			return err
		}
	}
	return err
}

// awaitFence returns once calls may be sent, or with the reason why they may not.
func (c Client) awaitFence(ctx context.Context) (uptime context.Context, _ error) {
	var tick <-chan time.Time
	for {
		snapshot := c.guard.config.Health.Snapshot()
		switch snapshot.State {
		case health.Up, health.Recovering:
			return snapshot.Uptime, nil
		case health.Down:
			return nil, snapshot.Failure.Unwrap()
		case health.Closed:
			<-snapshot.Uptime.Done()
			return nil, context.Cause(snapshot.Uptime)
		}
		if tick == nil && c.WhileFencing != nil {
			tick = time.After(c.guard.config.Timeout / 20)
		}
		select {
		case <-snapshot.Changed:
		case <-tick:
			c.WhileFencing()
			tick = nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// A call is the attempts at one operation, within one timeout.
//
// One that fails may have met a locked row or a dead server. A check tells which.
// It is sent when the call has failed twice, or has been out for a quarter of its
// time. Unless it passes in time, the database is down.
type call struct {
	Client
	op     func(context.Context) error
	uptime context.Context

	slot     slot
	deadline time.Time
	// The guard's counts, as the call began.
	checksPassed atomic.Int64
	fencesBegun  int64
	// checkedInTime stays false if this process was not running when the check was due.
	checkedInTime atomic.Bool
	// answersAtCheck is the guard's count of answers at that time.
	answersAtCheck atomic.Int64
	// extended says that the deadline has been moved once, after a lock wait.
	extended bool
}

func (c *call) run(caller context.Context) error {
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	defer context.AfterFunc(c.uptime, cancel)()
	err := c.repeat(ctx)
	switch {
	case store.Classify(err) == store.Answer:
		c.guard.answers.Add(1)
	case caller.Err() != nil:
		return caller.Err()
	case c.uptime.Err() != nil:
		return context.Cause(c.uptime)
	}
	return err
}

func (c *call) repeat(ctx context.Context) (err error) {
	g, timeout := c.guard, c.guard.config.Timeout
	defer g.slots.release(&c.slot, false)
	for attempt := 0; ; attempt++ {
		if c.slot.from == nil {
			if c.slot = g.slots.acquire(ctx); c.slot.from == nil {
				return ctx.Err()
			}
		}
		if attempt == 0 {
			defer c.begin().Stop()
		}
		answers, began := g.answers.Load(), time.Now()
		outcome := g.attempt(ctx, c.deadline, c.checked, c.op)
		// An earlier failure, such as a lock wait, says more than the timeout of its repeat.
		if _, silent := errors.AsType[silenceError](outcome); !silent || err == nil {
			err = outcome
		}

		switch class := store.Classify(outcome); {
		case class == store.Answer || ctx.Err() != nil:
			g.slots.release(&c.slot, attempt == 0 && class == store.Answer)
			return outcome
		case errors.Is(outcome, store.ErrOtherServer):
			g.startFence(store.Fence{})
			return outcome
		case errors.Is(outcome, store.ErrRowInDemand),
			errors.Is(outcome, store.ErrConnectionDenied) && g.answers.Load() != answers:
			// Waiting for a row or a connection that serves others is time in line, too.
			c.deadline, c.extended = time.Now().Add(timeout), false
		case class == store.Busy && c.RowIsFailing:
			return outcome
		case errors.Is(outcome, store.ErrLocked) && time.Since(began) < timeout/4:
			// The store has found this row locked without waiting, so others can go ahead.
			// After any other failure they would only meet the same, each on a new connection.
			g.slots.release(&c.slot, false)
		case errors.Is(outcome, store.ErrLocked) && !c.extended && time.Until(c.deadline) < timeout/4:
			// The lock wait has used up the time that the store needs to see whether the row is moving.
			c.deadline, c.extended = time.Now().Add(timeout/4), true
		case !passing(outcome) && attempt > 0 && c.isHopeless(ctx, outcome):
			return c.judge(ctx, err, false)
		}
		if !backOff(ctx, c.deadline, attempt, outcome) {
			return c.judge(ctx, err, true)
		}
	}
}

// begin starts the call's time, and returns the timer that sends its check.
func (c *call) begin() *time.Timer {
	g, timeout, began := c.guard, c.guard.config.Timeout, time.Now()
	c.deadline, c.fencesBegun = began.Add(timeout), g.fencesBegun.Load()
	c.checksPassed.Store(g.checksPassed.Load())
	return time.AfterFunc(timeout/4, func() {
		c.checkedInTime.Store(time.Since(began) < timeout/2)
		c.answersAtCheck.Store(g.answers.Load())
		g.startCheck(c.uptime)
	})
}

// checked reports whether the database has passed a check during the call.
func (c *call) checked() bool { return c.guard.checksPassed.Load() != c.checksPassed.Load() }

// isHopeless has the database checked after a repeated failure, and reports
// whether the call should end before its time is up.
func (c *call) isHopeless(ctx context.Context, err error) bool {
	g := c.guard
	before := g.checksPassed.Load()
	select {
	case <-g.startCheck(c.uptime).done:
	case <-time.After(min(g.config.Timeout/4, time.Until(c.deadline))):
		return false
	case <-ctx.Done():
		return true
	}
	if g.checksPassed.Load() == before {
		c.checksPassed.Store(before) // an earlier pass no longer counts
		return true
	}
	// The database is up. A statement that is denied will stay so, but a denied
	// connection leaves the one that the check has used.
	return c.RowIsFailing || store.Classify(err) == store.NeedsPerson && !errors.Is(err, store.ErrConnectionDenied)
}

// judge ends a call that has failed with err, and decides whether that is an outage.
func (c *call) judge(ctx context.Context, err error, timedOut bool) error {
	g := c.guard
	_, silent := errors.AsType[silenceError](err)
	switch {
	case ctx.Err() != nil:
	case g.fencesBegun.Load() != c.fencesBegun || g.config.Health.Snapshot().State == health.Fencing:
		return store.ErrOtherServer // it has met the fence's locks
	case timedOut && !c.checkedInTime.Load():
		return inconclusive{err} // this process was paused
	case silent && g.answers.Load() != c.answersAtCheck.Load():
		// Others are being answered. On a slow network a check, or a call that needs
		// a new connection, takes several times as long as a statement.
		return inconclusive{err}
	case !c.checked():
		g.lose(c.uptime, err)
	}
	return err
}

// attempt runs op once, for as long as [Guard.bound] allows.
func (g *Guard) attempt(ctx context.Context, deadline time.Time, knownUp func() bool, op func(context.Context) error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	bounded, cancel := g.bound(ctx, deadline, knownUp)
	defer cancel()
	answers := g.answers.Load()
	err := op(bounded)
	if store.Classify(err) == store.Answer || ctx.Err() != nil {
		return err
	}
	if bounded.Err() != nil {
		if err = (silenceError{g}); g.answers.Load() != answers {
			return err // the other connections work, and on a slow network are hard to replace
		}
	}
	store.AdjustPool(g.inner, err)
	return err
}

// bound returns the context of an attempt. Even the last one gets a quarter of the
// timeout, since cutting it short costs a connection.
//
// If knownUp, which may be nil, reports true when the time ends, the attempt gets another
// quarter. It is likely to be in a lock wait, and MySQL ends those a second or two late.
func (g *Guard) bound(ctx context.Context, deadline time.Time, knownUp func() bool) (context.Context, context.CancelFunc) {
	quarter := g.config.Timeout / 4
	limit := max(time.Until(deadline), quarter)
	if knownUp == nil {
		return context.WithTimeout(ctx, limit)
	}
	bounded, cancel := context.WithTimeout(ctx, limit+quarter)
	timer := time.AfterFunc(limit, func() {
		if !knownUp() {
			cancel()
		}
	})
	return bounded, func() {
		timer.Stop()
		cancel()
	}
}

// passing reports whether err is likely to pass by itself, and soon.
func passing(err error) bool {
	class := store.Classify(err)
	return class == store.Busy || class == store.WrongNode
}

// backOff waits before the next attempt, and reports whether there is time for one.
func backOff(ctx context.Context, deadline time.Time, attempt int, err error) bool {
	first, longest := 50*time.Millisecond, 500*time.Millisecond // each attempt dials
	switch {
	case errors.Is(err, store.ErrConflict):
		first, longest = time.Millisecond, 5*time.Millisecond // the winner needs one commit
	case errors.Is(err, store.ErrLocked):
		first, longest = time.Millisecond, 50*time.Millisecond
	case attempt == 0:
		return time.Now().Before(deadline) // the pool has been adjusted, which is often enough
	}
	delay := min(longest, first<<min(attempt, 10))
	select {
	case <-time.After(min(delay/2+rand.N(delay/2), time.Until(deadline))):
		return time.Now().Before(deadline)
	case <-ctx.Done():
		return false
	}
}
