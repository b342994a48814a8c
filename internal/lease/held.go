package lease

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/statedir"
	"github.com/idalloc/idalloc/snowflake"
)

// ceilingStep is how far ahead of use the ceiling is written, and so the most
// that a restart wastes.
const ceilingStep = 5

// generators is a list because a process uses a layout or two, and hashing a
// spec would take half as long as making the ID.
type generators []generatorOf

type generatorOf struct {
	spec string
	*snowflake.Generator
}

func (all generators) find(layout *snowflake.Layout) *snowflake.Generator {
	for _, generator := range all {
		if generator.spec == layout.Spec() {
			return generator.Generator
		}
	}
	return nil
}

// held is a lease with its generators, one for each layout in use. Times are
// Unix seconds of the database's clock.
type held struct {
	worker, from int64
	disk         Disk // nil without a state directory
	generators   atomic.Pointer[generators]

	mu      sync.Mutex
	until   int64 // acknowledged by the database
	clock   clock
	stopped bool

	saveMu  sync.Mutex
	saved   statedir.Lease
	saveErr error
	sealed  bool // the file may belong to a later lease
}

// clock is the database's time, carried on by this process's monotonic time.
type clock struct{ reading, readAt time.Time }

func newClock(now time.Time) clock { return clock{now.Round(0), time.Now()} }

func (c clock) now() time.Time { return c.reading.Add(time.Since(c.readAt)) }

func newHeld(lease statedir.Lease, now time.Time, disk Disk) *held {
	h := &held{worker: lease.Worker, from: lease.Ceiling, until: lease.Until, clock: newClock(now), disk: disk, saved: lease}
	h.generators.Store(&generators{})
	return h
}

func (h *held) next(ctx context.Context, layout *snowflake.Layout) (int64, error) {
	generator, err := h.generator(layout)
	if err != nil {
		return 0, err
	}
	return generator.Next(ctx)
}

func (h *held) generator(layout *snowflake.Layout) (*snowflake.Generator, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stopped {
		return nil, snowflake.ErrLeaseEnded
	}
	all := *h.generators.Load()
	if generator := all.find(layout); generator != nil {
		return generator, nil
	}
	lease := snowflake.Lease{
		Worker: h.worker, From: time.Unix(h.from, 0), Until: time.Unix(h.until, 0), Now: h.clock.now(), Tail: tail * time.Second,
	}
	if h.disk != nil {
		lease.WriteAhead = h.writeAhead
	}
	generator, err := snowflake.NewLeasedGenerator(layout, lease)
	if err != nil {
		return nil, err
	}
	all = append(slices.Clip(all), generatorOf{layout.Spec(), generator})
	h.generators.Store(&all)
	return generator, nil
}

// extend takes note of an acknowledged until and of the database's time.
func (h *held) extend(until int64, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.until, h.clock = max(h.until, until), newClock(now)
	for _, generator := range *h.generators.Load() {
		generator.Renew(time.Unix(h.until, 0), now)
	}
}

func (h *held) bounds() (until int64, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.until, h.clock.now()
}

// used returns the first second that no stamp has touched.
func (h *held) used() int64 {
	used := h.from
	for _, generator := range *h.generators.Load() {
		used = max(used, secondAtOrAfter(generator.Used()))
	}
	return used
}

// stop ends all generators. After it, used is final and nothing more is saved.
func (h *held) stop() {
	h.mu.Lock()
	h.stopped = true
	h.mu.Unlock()
	for _, generator := range *h.generators.Load() {
		generator.Stop()
	}
	h.saveMu.Lock()
	defer h.saveMu.Unlock()
	h.sealed = true
}

func (h *held) writeAhead(need time.Time) (time.Time, error) {
	h.saveMu.Lock()
	defer h.saveMu.Unlock()
	if second := secondAtOrAfter(need); second > h.saved.Ceiling {
		next := h.saved
		next.Ceiling = second + ceilingStep
		if err := h.write(next); err != nil {
			return time.Time{}, err
		}
	}
	return time.Unix(h.saved.Ceiling, 0), nil
}

// save records the lease's present token and end.
func (h *held) save(token int64) error {
	if h.disk == nil {
		return nil
	}
	until, now := h.bounds()
	h.saveMu.Lock()
	defer h.saveMu.Unlock()
	h.saved.Token, h.saved.Until, h.saved.ClockSkew = token, until, now.Sub(time.Now().Round(0)).Milliseconds()
	return h.write(h.saved)
}

func (h *held) write(lease statedir.Lease) error {
	if h.sealed {
		return snowflake.ErrLeaseEnded
	}
	if h.saveErr = h.disk.SaveLease(lease); h.saveErr == nil {
		h.saved = lease
	}
	return h.saveErr
}

func (h *held) diskError() error {
	h.saveMu.Lock()
	defer h.saveMu.Unlock()
	return h.saveErr
}

func secondAtOrAfter(t time.Time) int64 { return t.Add(time.Second - 1).Unix() }
