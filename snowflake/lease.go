package snowflake

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// ErrLeaseEnded means that the generator has used up its lease, or was stopped.
var ErrLeaseEnded = errors.New("the snowflake lease has ended")

// Lease is the sole right to a stretch of one worker's time.
type Lease struct {
	Worker int64
	// Every tick used lies wholly inside [From, Until).
	From, Until time.Time
	// Now is the granting clock's reading at this moment. The generator advances it by monotonic time only.
	Now time.Time
	// Tail is how far short of Until the clock stops. The ticks after that are used only as IDs fill them,
	// so a lease that cannot be renewed runs out by volume, not by time.
	Tail time.Duration
	// WriteAhead, if set, is called, one call at a time, before any tick is used that ends past the last ceiling it
	// returned. It durably records and returns a ceiling no earlier than need. On error the tick is not used.
	WriteAhead func(need time.Time) (ceiling time.Time, err error)
}

// terms are the part of a lease that Renew changes, as time since the layout's epoch.
type terms struct {
	offset time.Duration // the clock's reading when the generator was made
	stopAt time.Duration
	until  time.Duration
}

func (t *terms) clock(elapsed time.Duration) time.Duration { return min(t.offset+elapsed, t.stopAt) }

// NewLeasedGenerator returns a generator that stays inside the lease. There must be only one for each lease and
// [Layout.Spec].
func NewLeasedGenerator(l *Layout, lease Lease) (*Generator, error) {
	if err := l.check(Worker, lease.Worker); err != nil {
		return nil, err
	}
	if lease.Tail < 0 {
		return nil, fmt.Errorf("the lease's tail is %s: it cannot be negative", lease.Tail)
	}
	start := lease.Now
	if lease.From.After(start) {
		start = lease.From
	}
	if _, err := l.tickOf(start); err != nil {
		return nil, err
	}
	g := &Generator{
		layout:     l,
		started:    time.Now(),
		constants:  l.constants | l.slots[Worker].put(lease.Worker),
		tail:       lease.Tail,
		writeAhead: lease.WriteAhead,
		writing:    make(chan struct{}, 1),
	}
	firstTick := (g.sinceEpoch(lease.From) + l.Tick() - 1) / l.Tick()
	g.window.Store(&window{tick: int64(firstTick) - 1})
	g.terms.Store(&terms{})
	g.Renew(lease.Until, lease.Now)
	return g, nil
}

// Renew extends the lease to until, unless it already ends later, and sets the clock to now.
// Stamps never go back, even if the clock does. It does not revive a stopped generator.
func (g *Generator) Renew(until, now time.Time) {
	offset := g.sinceEpoch(now) - time.Since(g.started)
	for {
		old := g.terms.Load()
		end := max(old.until, g.sinceEpoch(until))
		if g.terms.CompareAndSwap(old, &terms{offset: offset, stopAt: end - g.tail, until: end}) {
			return
		}
	}
}

// Used returns the end of the last tick used, or the zero time if there is none.
func (g *Generator) Used() time.Time {
	w := g.window.Load()
	if w.end == 0 {
		return time.Time{}
	}
	return g.layout.timeOf(w.tick + 1)
}

// Stop makes later calls of Next fail with [ErrLeaseEnded], and returns the final [Generator.Used].
// A Next that is already running may still succeed, but with no stamp beyond that.
func (g *Generator) Stop() time.Time {
	for {
		w := g.window.Load()
		if w.stopped || g.window.CompareAndSwap(w, &window{tick: w.tick, end: w.end, stopped: true}) {
			return g.Used()
		}
	}
}

// horizon is as far past its epoch as a generator counts: 285 years, which leaves a Duration room for sums.
const horizon = 2_500_000 * time.Hour

func (g *Generator) sinceEpoch(t time.Time) time.Duration {
	return min(max(t.Sub(g.layout.Epoch()), 0), horizon)
}

// covered reports whether a tick that ends at end needs no WriteAhead.
func (g *Generator) covered(end time.Duration) bool {
	return g.writeAhead == nil || end <= time.Duration(g.ceiling.Load())
}

func (g *Generator) raiseCeiling(ctx context.Context, end time.Duration) error {
	select {
	case g.writing <- struct{}{}:
		defer func() { <-g.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if g.covered(end) || g.window.Load().stopped {
		return nil
	}
	need := g.layout.Epoch().Add(end)
	ceiling, err := g.writeAhead(need)
	if err != nil {
		return fmt.Errorf("record the snowflake time before using it: %w", err)
	}
	if ceiling.Before(need) {
		return fmt.Errorf("WriteAhead returned %s, short of the %s asked for", stamp(ceiling), stamp(need))
	}
	g.ceiling.Store(int64(g.sinceEpoch(ceiling)))
	return nil
}
