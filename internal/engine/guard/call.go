package guard

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A request is one operation on the store. It must be safe to repeat. Any call of
// [store.Store] is, since a write of unknown outcome is only ever a gap.
type request struct {
	op func(context.Context, store.Store) error
	// row names the sequence whose row op locks, if there is one.
	row string
	// inserts says that op may wait for a lock on a range of names, which no read shows.
	inserts bool
}

// A call is the attempts at one request. It carries out what [decide] says.
type call struct {
	request
	guard        *Guard
	state        state
	whileFencing func()

	// No attempt is sent once caller has ended. The attempt in flight ends with scope,
	// which for a gated call lasts until the next outage.
	caller, scope context.Context
	fencesBefore  int64
	place         *place // nil outside the gate

	// inFlight delivers the attempt's outcome, and is nil between attempts.
	inFlight    chan outcome
	stopAttempt context.CancelCauseFunc
	connectedAt atomic.Pointer[time.Time]
	// counter is the row's max_id when an attempt last found the row locked.
	counter sql.NullInt64
	// err is what the call would return now.
	err error
}

// run is the one loop that repeats reservations, probes and fences.
func (c *call) run() error {
	defer c.stop()
	var happened outcome
	err := c.begin()
	for err == nil {
		probedAt := c.state.probedAt
		state, next := decide(c.state, c.observe(happened), time.Now())
		c.state, happened = state, outcome{}
		switch next.verb {
		case wait:
			happened = c.await(next.until)
		case send:
			err = c.send(next.peek)
		case sendProbe:
			c.guard.startProbe()
		case cancel:
			c.stopAttempt(silenceError{c.guard})
			happened = c.record(<-c.inFlight)
		case restart:
			err = c.begin()
		case report:
			c.guard.timedOut(probedAt, silenceError{c.guard})
		case fail:
			c.guard.timedOut(probedAt, c.err)
			return c.err
		case finish:
			return c.err
		}
		if err == nil && c.scope.Err() != nil && (!happened.ended || store.Classify(happened.err) != store.Answer) {
			// An outage has cancelled this call. Begin again: the database may be back.
			happened, err = outcome{}, c.begin()
		}
	}
	return err
}

// begin takes a gated call past any fence, and into the gate. It fails in an outage.
// The timeout starts only afterwards, so that heavy use is not mistaken for an outage.
func (c *call) begin() (err error) {
	if !c.state.kind.isGated() {
		return context.Cause(c.scope)
	}
	c.stop()
	if errors.Is(c.err, store.ErrOtherServer) {
		c.guard.startFence(store.Fence{})
	}
	c.state, c.err = c.state.afresh(), nil
	for err == nil && c.place == nil {
		if c.state.once && c.guard.config.Health.Snapshot().State == health.Fencing {
			return store.ErrOtherServer
		}
		if c.scope, err = c.guard.awaitFence(c.caller, c.whileFencing); err == nil {
			c.fencesBefore = c.guard.fences.Load()
			err = c.enterGate()
		}
	}
	return err
}

// enterGate leaves the call without a place if the caller or the scope ends first.
func (c *call) enterGate() error {
	c.place = c.guard.gate.enter(c.caller, c.scope, c.inserts)
	return c.caller.Err()
}

func (c *call) leaveGate() {
	if c.place != nil {
		c.guard.gate.leave(c.place)
		c.place = nil
	}
}

// stop ends the attempt in flight, and gives up the call's place.
func (c *call) stop() {
	if c.inFlight != nil {
		c.stopAttempt(nil)
		<-c.inFlight
		c.inFlight = nil
	}
	c.leaveGate()
}

// observe adds to an outcome what has happened around the call.
func (c *call) observe(o outcome) outcome {
	if at := c.connectedAt.Load(); at != nil {
		o.connectedAt = *at
	}
	o.aliveAt, o.fenced = c.guard.config.Health.AliveAt(), c.guard.fences.Load() != c.fencesBefore
	return o
}

// await returns when the attempt in flight ends, or at the given time.
func (c *call) await(until time.Time) outcome {
	select {
	case ended := <-c.inFlight:
		return c.record(ended)
	case <-time.After(time.Until(until)):
	case <-c.scope.Done():
	}
	return outcome{}
}

func (c *call) send(peek bool) error {
	if c.state.kind.isGated() && c.place == nil {
		if err := c.enterGate(); c.place == nil {
			return err
		}
		c.state.sentAt = time.Now()
	}
	if c.caller.Err() != nil {
		return cmp.Or(c.err, c.caller.Err())
	}
	peek = c.row != "" && (peek || c.place.mustNotWait && !c.state.inDemand)
	ctx, stop := context.WithCancelCause(store.OnConnect(c.scope, func() { c.connectedAt.Store(new(time.Now())) }))
	ended := make(chan outcome, 1)
	c.inFlight, c.stopAttempt = ended, stop
	go func() {
		defer stop(nil)
		look, err := c.attempt(ctx, peek)
		if ctx.Err() != nil && store.Classify(err) != store.Answer {
			err = context.Cause(ctx)
		}
		ended <- outcome{ended: true, err: err, look: look}
	}()
	return nil
}

var errRowLocked = fmt.Errorf("the row is locked: %w", store.ErrLocked)

// attempt runs the request. With peek it first reads the row, without waiting for its
// lock, and goes no further if that is held: an UPDATE cannot skip a locked row.
func (c *call) attempt(ctx context.Context, peek bool) (look, error) {
	if !peek {
		return noLook, c.op(ctx, c.guard.inner)
	}
	row, locked, err := c.guard.inner.Peek(ctx, c.row)
	switch {
	case store.Classify(err) != store.Answer:
		return noLook, err
	case !locked:
		return noLook, c.op(ctx, c.guard.inner)
	}
	before := c.counter
	switch c.counter = sequence.Int(row.MaxID); {
	case !before.Valid:
		return firstLook, errRowLocked
	case before == c.counter:
		return unmoved, errRowLocked
	}
	return moved, errRowLocked
}

// record takes in the end of an attempt, and adjusts the connections to it.
func (c *call) record(o outcome) outcome {
	c.inFlight = nil
	// An earlier failure, such as a lock wait, says more than the silence of its repeat.
	if !isSilence(o.err) || c.err == nil {
		c.err = o.err
	}
	// If other connections work they are kept: on a slow network they are hard to replace.
	othersWork := isSilence(o.err) && c.guard.config.Health.AliveAt().After(c.state.sentAt)
	if store.CallsForNewConnections(o.err) && !othersWork && c.scope.Err() == nil {
		store.DropIdle(c.guard.inner)
	}
	// After any other failure the call keeps its place, or each call in line would dial and fail too.
	if o.look != noLook || c.place != nil && errors.Is(o.err, store.ErrConnectionDenied) && c.guard.gate.narrow() {
		c.leaveGate()
	}
	return o
}

// A silenceError is not a context's error, so that callers do not take it for their own.
type silenceError struct{ guard *Guard }

func (e silenceError) Error() string {
	return fmt.Sprintf("no answer from %s within %s: check the server, the network and for long-held locks", e.guard.Address(), e.guard.config.Timeout)
}

func isSilence(err error) bool { return errors.As(err, new(silenceError)) }
