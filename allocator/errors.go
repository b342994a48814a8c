package allocator

import (
	"errors"

	"github.com/idalloc/idalloc/internal/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Test for these with [errors.Is].
var (
	// ErrNotFound means that the database has no sequence of that name.
	ErrNotFound = store.ErrNotFound
	// ErrExhausted means that the sequence has reached its bound. It serves
	// again once an admin moves the bound.
	ErrExhausted = reserve.ErrExhausted
	// ErrUnavailable means that the database did not answer and no fallback
	// could stand in. A later call may succeed.
	ErrUnavailable = errors.New("IDs unavailable")
	// ErrClosed means that the allocator has been closed.
	ErrClosed = errors.New("the allocator is closed")
)

// definite reports whether err is an answer about the sequence, which no
// fallback may paper over.
func definite(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrExhausted) || errors.Is(err, sequence.ErrInvalid)
}
