package guard

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Definite reports whether err is the database's answer rather than a failure
// to get one.
func Definite(err error) bool {
	return errors.Is(err, store.ErrNotFound) || errors.Is(err, sequence.ErrInvalid)
}

// call runs op, a second time if it fails, within one timeout. Any store call
// may be repeated, since a write of unknown outcome is only ever a gap.
//
// A call that fails may have met one locked row or a dead server. A witness
// tells which: a check that is sent when the call fails or has been out for a
// quarter of its time. Unless that passes in time, the database is down.
func (l *Link) call(ctx context.Context, op func(context.Context) error) error {
	up := l.uptime.Load()
	if err := l.acquire(ctx, up); err != nil {
		return err
	}
	defer func() { <-l.slots }()

	opCtx, cancel := context.WithTimeoutCause(ctx, l.timeout, l.silence())
	defer cancel()
	defer context.AfterFunc(up, cancel)()
	slow := time.AfterFunc(l.timeout/4, func() { l.callWitness(up) })
	defer slow.Stop()
	checks := l.checks.Load()
	var err error
	for attempt := 0; attempt < 2 && opCtx.Err() == nil; attempt++ {
		outcome := l.fenced(opCtx, op)
		if outcome == nil || Definite(outcome) {
			l.progress.Add(1)
			return outcome
		}
		if opCtx.Err() == nil {
			err = outcome
		}
	}
	if opCtx.Err() != nil {
		// A first failure, such as a lock wait, says more than the timeout of its repeat.
		err = cmp.Or(err, context.Cause(opCtx))
	} else {
		select {
		case <-l.callWitness(up):
		case <-opCtx.Done():
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if l.checks.Load() == checks {
		l.end(up, err)
	}
	if up.Err() != nil {
		return context.Cause(up)
	}
	return err
}

func (l *Link) fenced(ctx context.Context, op func(context.Context) error) error {
	err := op(ctx)
	if !errors.Is(err, store.ErrOtherServer) {
		return err
	}
	if _, err := l.fence(ctx, store.Fence{}); err != nil {
		return err
	}
	return op(ctx)
}

// acquire waits for a slot as long as those who hold one get answers.
func (l *Link) acquire(ctx context.Context, up *uptime) error {
	for up.Err() == nil {
		progress := l.progress.Load()
		select {
		case l.slots <- struct{}{}:
			if up.Err() == nil {
				return nil
			}
			<-l.slots
		case <-time.After(l.timeout):
			if l.progress.Load() == progress {
				return l.silence()
			}
		case <-up.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return context.Cause(up)
}

// callWitness starts a check unless one is in flight. The channel is closed
// when it has ended.
func (l *Link) callWitness(up *uptime) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if up.Err() != nil {
		return up.Done()
	}
	if l.witness == nil {
		done := make(chan struct{})
		l.witness = done
		l.witnesses.Go(func() {
			// What counts is whether it passes, which check records.
			_ = l.check(up)
			l.mu.Lock()
			defer l.mu.Unlock()
			l.witness = nil
			close(done)
		})
	}
	return l.witness
}
