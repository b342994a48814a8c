package guard

import (
	"context"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

var _ store.Store = (*Link)(nil)

func ask[T any](ctx context.Context, l *Link, op func(context.Context) (T, error)) (answer T, err error) {
	err = l.call(ctx, func(ctx context.Context) (err error) {
		answer, err = op(ctx)
		return err
	})
	return answer, err
}

// Check implements [store.Store].
func (l *Link) Check(ctx context.Context) (store.Status, error) { return ask(ctx, l, l.store.Check) }

// Get implements [store.Store].
func (l *Link) Get(ctx context.Context, name string) (sequence.Row, error) {
	return ask(ctx, l, func(ctx context.Context) (sequence.Row, error) { return l.store.Get(ctx, name) })
}

// GetMany implements [store.Store].
func (l *Link) GetMany(ctx context.Context, names []string) ([]sequence.Row, error) {
	return ask(ctx, l, func(ctx context.Context) ([]sequence.Row, error) { return l.store.GetMany(ctx, names) })
}

// Names implements [store.Store].
func (l *Link) Names(ctx context.Context, prefix string) ([]string, error) {
	return ask(ctx, l, func(ctx context.Context) ([]string, error) { return l.store.Names(ctx, prefix) })
}

// Create implements [store.Store].
func (l *Link) Create(ctx context.Context, name string) error {
	return l.call(ctx, func(ctx context.Context) error { return l.store.Create(ctx, name) })
}

// Advance implements [store.Store].
func (l *Link) Advance(ctx context.Context, advance sequence.Advance) (maxID int64, matched bool, err error) {
	err = l.call(ctx, func(ctx context.Context) (err error) {
		maxID, matched, err = l.store.Advance(ctx, advance)
		return err
	})
	return maxID, matched, err
}

// Swap implements [store.Store].
func (l *Link) Swap(ctx context.Context, old, next sequence.Row) (bool, error) {
	return ask(ctx, l, func(ctx context.Context) (bool, error) { return l.store.Swap(ctx, old, next) })
}

// Worker implements [store.Store].
func (l *Link) Worker(ctx context.Context, id int64) (worker store.Worker, now time.Time, err error) {
	err = l.call(ctx, func(ctx context.Context) (err error) {
		worker, now, err = l.store.Worker(ctx, id)
		return err
	})
	return worker, now, err
}

// OldestWorker implements [store.Store].
func (l *Link) OldestWorker(ctx context.Context) (worker store.Worker, now time.Time, err error) {
	err = l.call(ctx, func(ctx context.Context) (err error) {
		worker, now, err = l.store.OldestWorker(ctx)
		return err
	})
	return worker, now, err
}

// SwapWorker implements [store.Store].
func (l *Link) SwapWorker(ctx context.Context, old, next store.Worker) (bool, error) {
	return ask(ctx, l, func(ctx context.Context) (bool, error) { return l.store.SwapWorker(ctx, old, next) })
}

// Fence implements [store.Store]. It may take far longer than other calls.
func (l *Link) Fence(ctx context.Context, fence store.Fence) (bool, error) {
	if err := l.Down(); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, fenceTimeout)
	defer cancel()
	return l.fence(ctx, fence)
}
