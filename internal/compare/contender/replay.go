package contender

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/snowflake"
)

// Traffic is a stream of rows that need keys. Each arrives at a random moment, at a random
// process. Strict turns would end all segments together, which moves page counts by up to a fifth.
type Traffic struct {
	Rows, Processes int
	// Rate is the mean number of rows a second.
	Rate int64
	// Seed picks the stream. The same seed gives the same one.
	Seed uint64
}

// ClockSpread is how far apart the simulated processes' clocks are. Even on one machine the library's
// workers are a millisecond or more apart, since each sets its clock from an answer of the database.
const ClockSpread = 2 * time.Millisecond

var trafficStart = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// each calls visit for each row, in order of arrival, with its process and the time since the start.
// The process's clock is ahead by rank/Processes of the spread.
func (t Traffic) each(visit func(process, rank int, since time.Duration) error) error {
	random := rand.New(rand.NewPCG(t.Seed, 0))
	ranks := random.Perm(t.Processes)
	var since time.Duration
	for range t.Rows {
		since += time.Duration(random.ExpFloat64() * float64(time.Second) / float64(t.Rate))
		process := random.IntN(t.Processes)
		if err := visit(process, ranks[process], since); err != nil {
			return err
		}
	}
	return nil
}

// Arrivals returns how long after the start each row arrives.
func (t Traffic) Arrivals() []time.Duration {
	arrivals := make([]time.Duration, 0, t.Rows)
	_ = t.each(func(_, _ int, since time.Duration) error { // only visit can fail
		arrivals = append(arrivals, since)
		return nil
	})
	return arrivals
}

// keys calls draw for each row, in order of arrival, with the time on its process's clock.
func (t Traffic) keys(ctx context.Context, spread time.Duration, draw func(process int, at time.Time) (ledger.ID, error)) ([]ledger.ID, error) {
	keys := make([]ledger.ID, 0, t.Rows)
	err := t.each(func(process, rank int, since time.Duration) error {
		key, err := draw(process, trafficStart.Add(since+spread*time.Duration(rank)/time.Duration(t.Processes)))
		keys = append(keys, key)
		return errors.Join(err, ctx.Err())
	})
	return keys, err
}

// Keys returns the key that the contender gives each row of the traffic.
//
// Keys that hold a time are made on simulated clocks. How they fill pages depends on their rate and on how
// far the clocks disagree, so on real clocks the result would follow the load on this machine.
func (c Contender) Keys(ctx context.Context, db *scratch.DB, t Traffic) (_ []ledger.ID, err error) {
	spread := ClockSpread
	if c.oneClock {
		spread = 0
	}
	if c.layout != nil {
		workers := make([]simulatedWorker, t.Processes)
		return t.keys(ctx, spread, func(process int, at time.Time) (ledger.ID, error) {
			id, err := workers[process].next(ctx, c, int64(process), at)
			return ledger.Int(id), err
		})
	}
	fleet, err := c.Start(ctx, db, new(netfault.Link), t.Processes)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	stamps := make([]uint64, t.Processes)
	return t.keys(ctx, spread, func(process int, at time.Time) (ledger.ID, error) {
		id, err := fleet.Sources[process](ctx)
		if c.restamp != nil {
			// Like google/uuid, a process never repeats a time.
			id = c.restamp(id, at)
			id.High = max(id.High, stamps[process]+1)
			stamps[process] = id.High
		}
		return id, err
	})
}

// OnOneClock returns the contender with clocks that agree exactly in its Keys, which is its best case.
func (c Contender) OnOneClock() Contender {
	c.Name, c.Title, c.oneClock = c.Name+"_one_clock", c.Title+", one clock", true
	return c
}

// simulatedWorker runs the library's generator at given times. Each tick gets a generator of its
// own, with a lease of that one tick and a tail as long, which stops its clock.
type simulatedWorker struct {
	tick      time.Time
	generator *snowflake.Generator
	issued    int64
}

func (w *simulatedWorker) next(ctx context.Context, c Contender, worker int64, at time.Time) (_ int64, err error) {
	length := c.layout.Tick()
	if tick := at.Add(-at.Sub(c.layout.Epoch()) % length); !tick.Equal(w.tick) {
		w.tick, w.issued = tick, 0
		w.generator, err = snowflake.NewLeasedGenerator(c.layout, snowflake.Lease{Worker: worker, From: tick, Now: tick, Until: tick.Add(length), Tail: length})
		if err != nil {
			return 0, err
		}
	}
	id, err := w.generator.Next(ctx)
	if c.fromZero {
		sequence, _ := c.layout.Field(snowflake.Sequence) // the lowest bits of that layout
		id = id&^sequence.Max() | w.issued
	}
	w.issued++
	return id, err
}
