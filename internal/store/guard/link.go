// Package guard stands between the allocator and its store. It bounds each call,
// repeats one that failed, fences when the store asks for it, and decides when
// the database as a whole is down. From then on calls fail at once, until a
// probe succeeds.
package guard

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

const (
	// slots is how many calls may be in flight. Time in line for one does not
	// count against a call, so heavy use is not mistaken for an outage.
	slots = 4
	// fenceTimeout allows for a fence over very many rows.
	fenceTimeout = 2 * time.Minute
)

// Events tell of changes of state. They must not call the link.
type Events struct {
	// Down comes before any call fails for that cause, and Up after the last.
	Down   func(cause error)
	Up     func()
	Fenced func(store.Fence)
}

// A Link implements [store.Store] on top of another.
type Link struct {
	store   store.Store
	timeout time.Duration
	events  Events

	slots        chan struct{}
	checks       atomic.Int64 // those that passed
	progress     atomic.Int64 // calls that were answered
	installation atomic.Int64
	uptime       atomic.Pointer[uptime]
	witnesses    sync.WaitGroup

	mu      sync.Mutex // also orders the changes of uptime with their events
	witness chan struct{}
	closed  bool
}

// An uptime ends, with its cause, when the database is found to be down. That
// also ends the calls in flight.
type uptime struct {
	context.Context
	end context.CancelCauseFunc
}

func newUptime() *uptime {
	ctx, end := context.WithCancelCause(context.Background())
	return &uptime{ctx, end}
}

// New returns a link that takes the database to be up. It owns inner.
func New(inner store.Store, timeout time.Duration, events Events) *Link {
	l := &Link{store: inner, timeout: timeout, events: events, slots: make(chan struct{}, slots)}
	l.uptime.Store(newUptime())
	return l
}

// Down returns why the database is down, or nil.
func (l *Link) Down() error { return context.Cause(l.uptime.Load()) }

// Installation returns what the last successful check reported, or 0.
func (l *Link) Installation() int64 { return l.installation.Load() }

// MarkDown makes calls fail with cause until the next successful probe.
func (l *Link) MarkDown(cause error) { l.end(l.uptime.Load(), cause) }

func (l *Link) end(up *uptime, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if up.Err() == nil {
		l.events.Down(cause)
		up.end(cause)
	}
}

// Probe checks the database, fences if that is due, and on success marks it up.
func (l *Link) Probe(ctx context.Context) error {
	err := l.check(ctx)
	if errors.Is(err, store.ErrOtherServer) {
		fenceCtx, cancel := context.WithTimeout(ctx, fenceTimeout)
		defer cancel()
		if _, err = l.fence(fenceCtx, store.Fence{}); err == nil {
			err = l.check(ctx)
		}
	}
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Down() != nil && !l.closed {
		l.uptime.Store(newUptime())
		l.events.Up()
	}
	return nil
}

func (l *Link) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, l.timeout, l.silence())
	defer cancel()
	status, err := l.store.Check(ctx)
	if err == nil {
		l.installation.Store(status.Installation)
		l.checks.Add(1)
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (l *Link) fence(ctx context.Context, fence store.Fence) (bool, error) {
	applied, err := l.store.Fence(ctx, fence)
	if err != nil {
		return false, fmt.Errorf("cannot skip past writes that the server may have lost: %w", err)
	}
	if applied {
		l.events.Fenced(fence)
	}
	return applied, nil
}

// silence is not a context's error, so that callers do not take it for their own.
func (l *Link) silence() error { return silenceError{l} }

type silenceError struct{ link *Link }

func (e silenceError) Error() string {
	return fmt.Sprintf("no answer from %s within %s: check the server, the network and for long-held locks", e.link.Address(), e.link.timeout)
}

// Address implements [store.Store].
func (l *Link) Address() string { return l.store.Address() }

// Close ends the calls in flight and closes the store.
func (l *Link) Close() error {
	l.mu.Lock()
	l.closed = true
	l.uptime.Load().end(errors.New("the store is closed"))
	l.mu.Unlock()
	l.witnesses.Wait()
	return l.store.Close()
}
