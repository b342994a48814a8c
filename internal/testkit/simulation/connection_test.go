package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

// A connection is one process's [store.Store]. It enters each write in the books
// as the database applies it, and each reply as the process gets it.
type connection struct {
	*process
	// taking tells a take from a renewal, which look alike: a take follows OldestWorker.
	taking bool
}

func ask[T any](ctx context.Context, c *connection, kind callKind, query func(*memstore.Store) (T, error), heard func(T)) (answer T, err error) {
	err = c.call(ctx, kind, func(db *memstore.Store) (func(), error) {
		result, err := query(db)
		return func() {
			if answer = result; heard != nil {
				heard(result)
			}
		}, err
	})
	return answer, err
}

func (c *connection) Check(ctx context.Context) (store.Status, error) {
	return ask(ctx, c, probe, func(db *memstore.Store) (store.Status, error) { return db.Check(ctx) }, nil)
}

func (c *connection) Commit(ctx context.Context) error {
	_, err := ask(ctx, c, write, func(db *memstore.Store) (struct{}, error) { return struct{}{}, db.Commit(ctx) }, nil)
	return err
}

func (c *connection) Get(ctx context.Context, name string) (sequence.Row, error) {
	if err := c.awaitRow(ctx, name); err != nil {
		return sequence.Row{}, err
	}
	return ask(ctx, c, read, func(db *memstore.Store) (sequence.Row, error) { return db.Get(ctx, name) }, func(row sequence.Row) {
		c.entitlement(name).read(ctx, row)
	})
}

func (c *connection) Peek(ctx context.Context, name string) (row sequence.Row, locked bool, err error) {
	row, err = ask(ctx, c, read, func(db *memstore.Store) (sequence.Row, error) { return db.Get(ctx, name) }, func(row sequence.Row) {
		// Once the sequence is open, a peek only looks for a lock, and the definition goes unread.
		if e := c.entitlement(name); !e.open {
			e.read(ctx, row)
		}
		if locked = c.world.locks[name].active(); locked {
			c.meetLock(name)
		}
	})
	return row, locked, err
}

func (c *connection) GetMany(ctx context.Context, names []string) ([]sequence.Row, error) {
	return ask(ctx, c, read, func(db *memstore.Store) ([]sequence.Row, error) {
		return db.GetMany(ctx, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return c.world.locks[name].active() }))
	}, nil)
}

func (c *connection) Names(context.Context, string) ([]string, error) {
	return nil, errors.ErrUnsupported
}

func (c *connection) Create(context.Context, string) (store.Start, error) {
	return store.Start{}, errors.ErrUnsupported
}

func (c *connection) Advance(ctx context.Context, advance sequence.Advance) (maxID int64, matched bool, err error) {
	if err := c.awaitRow(ctx, advance.Row.Name); err != nil {
		return 0, false, err
	}
	err = c.call(ctx, write, func(db *memstore.Store) (func(), error) {
		before := c.world.row(advance.Row.Name)
		answer, applied, err := db.Advance(ctx, advance)
		if !applied {
			return func() {}, err
		}
		acknowledge := c.enterReservation(before)
		if c.world.trigger {
			c.world.tally["hidden answers"]++
			return func() { maxID, matched = wrongAnswer(c.dice, advance), true }, err
		}
		return func() { maxID, matched = answer, true; acknowledge() }, err
	})
	return maxID, matched, err
}

// wrongAnswer is 0, as MySQL gives behind a trigger, or a max_id that the
// advance's own condition just rules out.
func wrongAnswer(d dice, advance sequence.Advance) int64 {
	span := advance.Count * advance.Row.IncrementBy
	return pick(d, 0, advance.Lowest+span-1, advance.Highest+span+1)
}

func (c *connection) Swap(ctx context.Context, old, next sequence.Row) (matched bool, err error) {
	if err := c.awaitRow(ctx, old.Name); err != nil {
		return false, err
	}
	err = c.call(ctx, write, func(db *memstore.Store) (func(), error) {
		before := c.world.row(old.Name)
		applied, err := db.Swap(ctx, old, next)
		if !applied {
			return func() {}, err
		}
		// What the process believes it took is what counts.
		before.MaxID = old.MaxID
		acknowledge := c.enterReservation(before)
		return func() { matched = true; acknowledge() }, err
	})
	return matched, err
}

// enterReservation works out what a write took from the row before and after it.
func (c *connection) enterReservation(before sequence.Row) (acknowledge func()) {
	w := c.world
	defer w.replicate()
	after := w.row(before.Name)
	r := reservation{first: before.MaxID, increment: before.IncrementBy, generation: after.Generation, by: c.name}
	if before.Cycle && after.Generation != before.Generation {
		r.first = before.MinValue.Int64
	}
	// At an end of int64, high_water is that end and not a number of the sequence.
	steps := (after.HighWater.Int64 - r.first) / r.increment
	r.last = r.first + steps*r.increment
	// A process skips only over its own numbers, and none of a skip may be handed out.
	if c.entitlement(before.Name).overlaps(r) && !before.Cycle && steps >= max(before.Step, before.MaxStep) {
		w.record("%s skips %s to %d", c.name, before.Name, after.MaxID)
		return func() {}
	}
	w.tally["reservations"]++
	w.record("%s reserves %s %d to %d", c.name, before.Name, r.first, r.last)
	w.violate(w.numbers[before.Name].reserve(r, before.Definition))
	return func() {
		e := c.entitlement(before.Name)
		e.reservations = append(e.reservations, r)
	}
}

type workerReading struct {
	row store.Worker
	now time.Time
}

func (c *connection) readWorker(ctx context.Context, taking bool, query func(*memstore.Store) (store.Worker, time.Time, error)) (store.Worker, time.Time, error) {
	reading, err := ask(ctx, c, read, func(db *memstore.Store) (r workerReading, err error) {
		r.row, r.now, err = query(db)
		return r, err
	}, func(workerReading) { c.taking = taking })
	return reading.row, reading.now, err
}

func (c *connection) Worker(ctx context.Context, id int64) (store.Worker, time.Time, error) {
	return c.readWorker(ctx, false, func(db *memstore.Store) (store.Worker, time.Time, error) { return db.Worker(ctx, id) })
}

func (c *connection) OldestWorker(ctx context.Context) (store.Worker, time.Time, error) {
	return c.readWorker(ctx, true, func(db *memstore.Store) (store.Worker, time.Time, error) { return db.OldestWorker(ctx) })
}

func (c *connection) SwapWorker(ctx context.Context, old, next store.Worker) (matched bool, err error) {
	w := c.world
	var taking bool
	var own *lease
	w.locked(func() { taking, own = c.taking, c.holder.latest(old.ID) })
	err = c.call(ctx, write, func(db *memstore.Store) (func(), error) {
		applied, err := db.SwapWorker(ctx, old, next)
		if !applied {
			return func() {}, err
		}
		defer w.replicate()
		l := own
		switch {
		case taking:
			l = w.leases.open(old.ID, old.Until+leaseMargin, c.name)
			w.tally["takes"]++
			w.record("%s takes worker %d, %d to %d", c.name, l.worker, l.from, next.Until)
		case own == nil:
			w.violate(fmt.Errorf("%w: %s wrote %+v without a lease on it", errOverlap, c.name, next))
			return func() {}, err
		case next.Token == 0:
			w.tally["releases"]++
			w.record("%s releases worker %d to %d", c.name, l.worker, next.Until)
			w.violate(l.release(next.Until))
			return func() { matched = true }, err
		default:
			w.tally["renewals"]++
			w.record("%s renews worker %d to %d", c.name, l.worker, next.Until)
		}
		w.violate(w.leases.extend(l, next.Token, next.Until))
		return func() {
			matched, l.acknowledged = true, max(l.acknowledged, next.Until)
			if taking {
				c.holder.leases = append(c.holder.leases, l)
			}
		}, err
	})
	return matched, err
}

func (c *connection) Fence(ctx context.Context, fence store.Fence) (bool, error) {
	return ask(ctx, c, write, func(*memstore.Store) (bool, error) { return c.world.fence(fence), nil }, nil)
}

func (c *connection) Address() string { return "simulation" }
func (c *connection) Close() error    { return nil }
