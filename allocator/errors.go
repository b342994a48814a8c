package allocator

import (
	"context"
	"errors"
	"fmt"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Test for these with [errors.Is].
var (
	// ErrNotFound means that the database has no sequence of that name.
	ErrNotFound = store.ErrNotFound
	// ErrExhausted means that the sequence has reached its bound. It serves
	// again once an admin moves the bound.
	ErrExhausted = sequence.ErrExhausted
	// ErrInvalid means that the sequence's row breaks the table's rules, as it can
	// once a constraint is switched off, or that its name is not allowed. The
	// message says what to mend.
	ErrInvalid = sequence.ErrInvalid
	// ErrUnavailable means that the database did not answer and no fallback
	// could stand in. A later call may succeed.
	ErrUnavailable = errors.New("IDs unavailable")
	// ErrClosed means that the allocator has been closed.
	ErrClosed = errors.New("the allocator is closed")
)

// unavailable returns the error for a caller that cause has left without an ID.
func (a *Allocator) unavailable(ctx context.Context, cause error) error {
	switch {
	case a.lifetime.Err() != nil:
		return ErrClosed
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, cause)
}

// orInGo adds to an error of that kind, whose remedy is a command, the Go call that does the same.
func (a *Allocator) orInGo(err, kind error, call string) error {
	if a.settings.InCommand || !errors.Is(err, kind) {
		return err
	}
	return fmt.Errorf("%w; or in Go, call %s", err, call)
}

func (a *Allocator) explainLease(err error) error {
	if err != nil && !a.leaseWanted.Load() {
		return fmt.Errorf("%w: the allocator was opened WithoutFallback", err)
	}
	return err
}
