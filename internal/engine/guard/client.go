package guard

import (
	"context"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A Client makes calls through a [Guard]. To change how, copy the guard's own and set its fields.
type Client struct {
	guard *Guard
	// RowIsFailing says that the row has been failing for longer than the timeout.
	// Its callers are falling back already, so a call that finds it busy is not repeated.
	RowIsFailing bool
	// WhileFencing, if set, is called after each twentieth of the timeout that a call
	// spends waiting for a fence. So a fence that finds nothing to do goes unnoticed.
	WhileFencing func()
}

var (
	_ store.Store  = Client{}
	_ store.Peeker = Client{}
)

// Check implements [store.Store].
func (c Client) Check(ctx context.Context) (status store.Status, err error) {
	err = c.Do(ctx, func(ctx context.Context, db store.Store) (err error) {
		if status, err = db.Check(ctx); err == nil {
			c.guard.installation.Store(status.Installation)
		}
		return err
	})
	return status, err
}

// Get implements [store.Store].
func (c Client) Get(ctx context.Context, name string) (row sequence.Row, err error) {
	err = c.Do(ctx, func(ctx context.Context, db store.Store) (err error) {
		row, err = db.Get(ctx, name)
		return err
	})
	return row, err
}

// Peek implements [store.Peeker].
func (c Client) Peek(ctx context.Context, name string) (row sequence.Row, locked bool, err error) {
	err = c.Do(ctx, func(ctx context.Context, db store.Store) (err error) {
		row, locked, err = store.Peek(ctx, db, name)
		return err
	})
	return row, locked, err
}

// GetMany implements [store.Store].
func (c Client) GetMany(ctx context.Context, names []string) (rows []sequence.Row, err error) {
	err = c.Do(ctx, func(ctx context.Context, db store.Store) (err error) {
		rows, err = db.GetMany(ctx, names)
		return err
	})
	return rows, err
}

// Names implements [store.Store].
func (c Client) Names(ctx context.Context, prefix string) (names []string, err error) {
	err = c.Do(ctx, func(ctx context.Context, db store.Store) (err error) {
		names, err = db.Names(ctx, prefix)
		return err
	})
	return names, err
}

// Create implements [store.Store].
func (c Client) Create(ctx context.Context, name string) error {
	return c.Do(ctx, func(ctx context.Context, db store.Store) error { return db.Create(ctx, name) })
}

// Advance implements [store.Store].
func (c Client) Advance(ctx context.Context, advance sequence.Advance) (maxID int64, matched bool, err error) {
	err = c.Do(ctx, func(ctx context.Context, db store.Store) (err error) {
		maxID, matched, err = db.Advance(ctx, advance)
		return err
	})
	return maxID, matched, err
}

// Swap implements [store.Store].
func (c Client) Swap(ctx context.Context, old, next sequence.Row) (matched bool, err error) {
	err = c.Do(ctx, func(ctx context.Context, db store.Store) (err error) {
		matched, err = db.Swap(ctx, old, next)
		return err
	})
	return matched, err
}

// Worker implements [store.Store].
func (c Client) Worker(ctx context.Context, id int64) (worker store.Worker, now time.Time, err error) {
	err = c.Do(ctx, func(ctx context.Context, db store.Store) (err error) {
		worker, now, err = db.Worker(ctx, id)
		return err
	})
	return worker, now, err
}

// OldestWorker implements [store.Store].
func (c Client) OldestWorker(ctx context.Context) (worker store.Worker, now time.Time, err error) {
	err = c.Do(ctx, func(ctx context.Context, db store.Store) (err error) {
		worker, now, err = db.OldestWorker(ctx)
		return err
	})
	return worker, now, err
}

// SwapWorker implements [store.Store].
func (c Client) SwapWorker(ctx context.Context, old, next store.Worker) (matched bool, err error) {
	err = c.Do(ctx, func(ctx context.Context, db store.Store) (err error) {
		matched, err = db.SwapWorker(ctx, old, next)
		return err
	})
	return matched, err
}

// Address implements [store.Store].
func (c Client) Address() string { return c.guard.inner.Address() }

// Close does nothing: [Guard.Close] closes the store.
func (c Client) Close() error { return nil }
