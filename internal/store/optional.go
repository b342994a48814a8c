package store

import (
	"context"
	"errors"

	"github.com/idalloc/idalloc/internal/sequence"
)

// What only some stores can do.

// A Peeker can read a row that another session has locked.
type Peeker interface {
	// Peek is [Store.Get], but waits for no lock. If the row is locked it
	// returns what was last committed, which may come from a replica that lags.
	Peek(ctx context.Context, name string) (row sequence.Row, locked bool, err error)
}

// Peek is [Peeker.Peek], or else [Store.Get].
func Peek(ctx context.Context, db Store, name string) (row sequence.Row, locked bool, err error) {
	if peeker, ok := db.(Peeker); ok {
		return peeker.Peek(ctx, name)
	}
	row, err = db.Get(ctx, name)
	return row, false, err
}

// A Pool is a store that keeps connections open between calls.
type Pool interface {
	// DropIdle closes the idle connections, so that the next call dials.
	DropIdle()
	// StopGrowing makes calls share the connections that are open, for a while.
	StopGrowing()
}

// AdjustPool does for a store's connections what a call's outcome asks for.
func AdjustPool(db Store, err error) {
	pool, ok := db.(Pool)
	if !ok || errors.Is(err, context.Canceled) {
		return
	}
	switch {
	case errors.Is(err, ErrConnectionDenied):
		pool.StopGrowing()
	case errors.Is(err, ErrWrongNode) || Classify(err) == Down:
		// The idle ones lead to the same server, while its address may have moved on.
		pool.DropIdle()
	}
}
