package guard

import (
	"cmp"
	"context"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A Client makes calls through a [Guard]. To change how, copy the guard's own and set its fields.
type Client struct {
	guard *Guard
	// RowIsFailing says that the row has been failing for longer than the timeout.
	// Its callers are falling back already, so a call does not wait for its lock.
	RowIsFailing bool
	// Once returns the first failure, and neither starts a fence nor waits for one. It
	// is for calls on behalf of a remote allocator, whose own guard does all that.
	Once bool
	// WhileFencing, if set, is called after each twentieth of the timeout that a call
	// spends waiting for a fence. So a fence that finds nothing to do goes unnoticed.
	WhileFencing func()
}

var _ store.Store = Client{}

// ask makes a call, and returns what its last attempt did. If ctx ends first, the attempt in flight goes on.
func ask[T any](ctx context.Context, c Client, k kind, r request, op func(context.Context, store.Store) (T, error)) (none T, _ error) {
	var result T
	r.op = func(ctx context.Context, db store.Store) (err error) {
		result, err = op(ctx, db)
		return err
	}
	if c.RowIsFailing {
		k = failingRow
	}
	g := c.guard
	call := &call{request: r, guard: g, caller: ctx, whileFencing: c.WhileFencing, state: state{kind: k, timeout: g.config.Timeout, once: c.Once}}
	g.mu.Lock()
	running := g.start(call.run)
	g.mu.Unlock()
	if err := running.wait(ctx); err != nil {
		return none, cmp.Or(ctx.Err(), err)
	}
	return result, nil
}

// SetUp runs op, which looks up or creates something new, as any other call.
// If SetUp fails, op may still be running.
func (c Client) SetUp(ctx context.Context, op func(context.Context, store.Store) error) error {
	_, err := ask(ctx, c, setup, request{inserts: true}, func(ctx context.Context, db store.Store) (struct{}, error) { return struct{}{}, op(ctx, db) })
	return err
}

// Check implements [store.Store].
func (c Client) Check(ctx context.Context) (store.Status, error) {
	return ask(ctx, c, ordinary, request{}, func(ctx context.Context, db store.Store) (store.Status, error) {
		err := c.guard.check(ctx, db)
		return store.Status{Installation: c.guard.Installation()}, err
	})
}

// Commit implements [store.Store].
func (c Client) Commit(ctx context.Context) error { return c.guard.startProbe().wait(ctx) }

// Get implements [store.Store].
func (c Client) Get(ctx context.Context, name string) (sequence.Row, error) {
	return ask(ctx, c, ordinary, request{row: name}, func(ctx context.Context, db store.Store) (sequence.Row, error) { return db.Get(ctx, name) })
}

// Peek implements [store.Store].
func (c Client) Peek(ctx context.Context, name string) (sequence.Row, bool, error) {
	type answer struct {
		row    sequence.Row
		locked bool
	}
	got, err := ask(ctx, c, ordinary, request{}, func(ctx context.Context, db store.Store) (a answer, err error) {
		a.row, a.locked, err = db.Peek(ctx, name)
		return a, err
	})
	return got.row, got.locked, err
}

// GetMany implements [store.Store].
func (c Client) GetMany(ctx context.Context, names []string) ([]sequence.Row, error) {
	return ask(ctx, c, ordinary, request{}, func(ctx context.Context, db store.Store) ([]sequence.Row, error) { return db.GetMany(ctx, names) })
}

// Names implements [store.Store].
func (c Client) Names(ctx context.Context, prefix string) ([]string, error) {
	return ask(ctx, c, ordinary, request{}, func(ctx context.Context, db store.Store) ([]string, error) { return db.Names(ctx, prefix) })
}

// Create implements [store.Store].
func (c Client) Create(ctx context.Context, name string) (store.Start, error) {
	return ask(ctx, c, setup, request{inserts: true}, func(ctx context.Context, db store.Store) (store.Start, error) { return db.Create(ctx, name) })
}

// Advance implements [store.Store].
func (c Client) Advance(ctx context.Context, advance sequence.Advance) (maxID int64, matched bool, err error) {
	type answer struct {
		maxID   int64
		matched bool
	}
	got, err := ask(ctx, c, ordinary, request{row: advance.Row.Name}, func(ctx context.Context, db store.Store) (a answer, err error) {
		a.maxID, a.matched, err = db.Advance(ctx, advance)
		return a, err
	})
	return got.maxID, c.noteCommit(got.matched), err
}

// Swap implements [store.Store].
func (c Client) Swap(ctx context.Context, old, next sequence.Row) (matched bool, err error) {
	matched, err = ask(ctx, c, ordinary, request{row: old.Name}, func(ctx context.Context, db store.Store) (bool, error) { return db.Swap(ctx, old, next) })
	return c.noteCommit(matched), err
}

// noteCommit takes a reservation that has matched, and so changed a row, as a sign that the
// database works. Reads are no such sign: they go on while commits are stalled.
func (c Client) noteCommit(matched bool) bool {
	if matched {
		c.guard.config.Health.Alive(time.Now())
	}
	return matched
}

// Worker implements [store.Store].
func (c Client) Worker(ctx context.Context, id int64) (store.Worker, time.Time, error) {
	return c.readWorker(ctx, func(ctx context.Context, db store.Store) (store.Worker, time.Time, error) { return db.Worker(ctx, id) })
}

// OldestWorker implements [store.Store].
func (c Client) OldestWorker(ctx context.Context) (store.Worker, time.Time, error) {
	return c.readWorker(ctx, func(ctx context.Context, db store.Store) (store.Worker, time.Time, error) {
		return db.OldestWorker(ctx)
	})
}

func (c Client) readWorker(ctx context.Context, read func(context.Context, store.Store) (store.Worker, time.Time, error)) (store.Worker, time.Time, error) {
	type answer struct {
		worker store.Worker
		now    time.Time
	}
	got, err := ask(ctx, c, ordinary, request{}, func(ctx context.Context, db store.Store) (a answer, err error) {
		a.worker, a.now, err = read(ctx, db)
		return a, err
	})
	return got.worker, got.now, err
}

// SwapWorker implements [store.Store].
func (c Client) SwapWorker(ctx context.Context, old, next store.Worker) (matched bool, err error) {
	return ask(ctx, c, ordinary, request{}, func(ctx context.Context, db store.Store) (bool, error) { return db.SwapWorker(ctx, old, next) })
}

// Address implements [store.Store].
func (c Client) Address() string { return c.guard.inner.Address() }

// Close does nothing: [Guard.Close] closes the store.
func (c Client) Close() error { return nil }
