package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/snowflake"
)

// settlingTime is how long after its last call a process has surely acted on
// what it read: longer than the timeout.
const settlingTime = 3 * time.Second

// coarse has so few IDs that a caller can use up a lease, and ticks that
// straddle the seconds at which leases begin and end.
var coarse = func() *snowflake.Layout {
	layout, err := snowflake.ParseLayout("epoch=1585286065061,tick=20s,time:30,worker:10,sequence:1")
	if err != nil {
		panic(err)
	}
	return layout
}()

// A method draws IDs into a slice and returns how many may be used.
type method func(ctx context.Context, p *process, seq *allocator.Sequence, ids []int64) (int, error)

func oneByOne(ctx context.Context, next func(context.Context) (int64, error), ids []int64) (n int, err error) {
	for n = range ids {
		if ids[n], err = next(ctx); err != nil {
			return n, err
		}
	}
	return len(ids), nil
}

func byNext(ctx context.Context, _ *process, seq *allocator.Sequence, ids []int64) (int, error) {
	return oneByOne(ctx, seq.Next, ids)
}

func byFill(ctx context.Context, _ *process, seq *allocator.Sequence, ids []int64) (int, error) {
	if err := seq.Fill(ctx, ids); err != nil {
		return 0, err
	}
	return len(ids), nil
}

// byCursor goes on with an earlier caller's cursor, and so with its block.
func byCursor(ctx context.Context, p *process, seq *allocator.Sequence, ids []int64) (int, error) {
	var cursor *allocator.Cursor
	p.world.locked(func() { cursor, p.idleCursors[seq.Name()] = p.idleCursors[seq.Name()], nil })
	if cursor == nil {
		cursor = seq.Cursor()
	}
	defer p.world.locked(func() { p.idleCursors[seq.Name()] = cursor })
	return oneByOne(ctx, cursor.Next, ids)
}

// draw takes up to n IDs of a sequence and enters them in the books.
func (p *process) draw(name string, how method, n int, patience time.Duration) ([]int64, error) {
	w := p.world
	if <-p.opened; p.ids == nil {
		return nil, allocator.ErrClosed
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	seq, err := p.open(ctx, name)
	if err != nil {
		return nil, p.enterError(err)
	}
	var inForce int
	w.locked(func() {
		e := p.entitlement(name)
		if p.calls == 0 && time.Since(p.lastCall) > settlingTime {
			e.inForce = e.lastAwaited
		}
		inForce = e.inForce
	})
	ids, askedAt := make([]int64, n), time.Now()
	n, err = how(ctx, p, seq, ids)
	w.locked(func() {
		e := p.entitlement(name)
		for _, id := range ids[:n] {
			w.violate(w.numbers[name].handOut(id, p.name))
			w.violate(p.checkEntitled(name, id, e, e.rows[inForce:], askedAt))
		}
	})
	return ids[:n], p.enterError(err)
}

// checkEntitled holds id against the process's reservations, and against the
// rows that it may have been acting on.
func (p *process) checkEntitled(name string, id int64, e *entitlement, rows []sequence.Row, askedAt time.Time) error {
	w := p.world
	if r, ok := e.find(id); ok {
		w.tally["numbers"]++
		if !slices.ContainsFunc(rows, func(row sequence.Row) bool { return allows(row.Definition, r, id) && !row.ByTime() }) {
			return fmt.Errorf("%w: %s handed out %s %d of %+v, having read %+v", errDefinition, p.name, name, id, r, rows)
		}
		return nil
	}
	fallback, layout := sequence.FallbackSnowflake, snowflake.Snowflake
	if id < firstSnowflake {
		fallback, layout = sequence.FallbackSnowflake53, snowflake.Snowflake53
	}
	if id < firstSnowflake53 {
		return fmt.Errorf("%w: %s handed out %s %d", errUnreserved, p.name, name, id)
	}
	if slices.ContainsFunc(rows, func(row sequence.Row) bool { return row.Kind == sequence.Kind(fallback) }) {
		w.tally["IDs by time"]++
		return w.leases.handOut(layout, id, p)
	}
	w.tally[string(fallback)+" fallback IDs"]++
	if !slices.ContainsFunc(rows, func(row sequence.Row) bool { return fallbackOf(row.Definition) == fallback }) {
		return fmt.Errorf("%w: %s handed out %s %d as %s, having read %+v", errDefinition, p.name, name, id, fallback, rows)
	}
	w.violate(p.checkCause(name, id, askedAt))
	return w.leases.handOut(layout, id, p)
}

// stamp takes up to n snowflake IDs and enters them in the books.
func (p *process) stamp(layout *snowflake.Layout, n int) ([]int64, error) {
	w := p.world
	if <-p.opened; p.ids == nil {
		return nil, allocator.ErrClosed
	}
	ids := make([]int64, n)
	n, err := oneByOne(context.Background(), func(ctx context.Context) (int64, error) { return p.ids.Snowflake(ctx, layout) }, ids)
	w.locked(func() {
		for _, id := range ids[:n] {
			w.violate(w.leases.handOut(layout, id, p))
		}
		w.tally["direct snowflake IDs"] += n
		if errors.Is(err, snowflake.ErrLeaseEnded) {
			w.tally["leases used up"]++
		}
	})
	if errors.Is(err, errDisk) {
		return ids[:n], err
	}
	return ids[:n], p.enterError(err)
}

// enterError takes any error but the documented ones for a violation.
func (p *process) enterError(err error) error {
	p.world.locked(func() {
		switch {
		case errors.Is(err, allocator.ErrExhausted):
			p.world.tally["exhausted calls"]++
		case errors.Is(err, allocator.ErrUnavailable):
			p.world.tally["unavailable calls"]++
		case err != nil && !errors.Is(err, allocator.ErrClosed) && !errors.Is(err, context.DeadlineExceeded):
			p.world.violate(fmt.Errorf("%s got an error of no documented kind: %w", p.name, err))
		}
	})
	return err
}
