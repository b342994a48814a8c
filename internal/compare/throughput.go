package compare

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// maxEntries bounds the ledgers of one window. IDs that are not consecutive end it early.
const maxEntries = 100_000

// race is a run in which every process works as fast as it can.
type race struct {
	// work makes one ID, or one row, for each process.
	work []contender.Source
	// batch is how many calls a process makes between looks at the clock.
	batch   int64
	ledgers []*ledger.Ledger
}

// during lets each process make whole batches, at least one, until the window ends. It returns the calls made.
func (r *race) during(ctx context.Context, window time.Duration) (int64, error) {
	var over atomic.Bool
	defer time.AfterFunc(window, func() { over.Store(true) }).Stop()
	group, ctx := errgroup.WithContext(ctx)
	ledgers := make([]*ledger.Ledger, len(r.work))
	for i, work := range r.work {
		group.Go(func() error {
			var mine ledger.Ledger // on this goroutine's stack, so that processes share no cache line
			for stop := false; !stop; stop = over.Load() || mine.Entries() > maxEntries/len(r.work) {
				for range r.batch {
					id, err := work(ctx)
					if err != nil {
						return err
					}
					mine.Add(id)
				}
			}
			ledgers[i] = new(mine)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	var calls int64
	for _, l := range ledgers {
		calls += l.Count()
	}
	r.ledgers = append(r.ledgers, ledgers...)
	return calls, nil
}

// throughput starts n processes, lets arrange turn them into a race, warms it up and times some windows of it.
func (b *bench) throughput(ctx context.Context, c contender.Contender, n, windows int, speed Metric, arrange func(*contender.Fleet) (*race, error)) (_ []sample, err error) {
	l := new(netfault.Link)
	fleet, err := c.Start(ctx, b.db, l, n)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	r, err := arrange(fleet)
	if err != nil {
		return nil, err
	}
	if _, err := r.during(ctx, b.Window/5); err != nil {
		return nil, err
	}
	samples := make([]sample, windows)
	for i := range samples {
		var calls float64
		var elapsed time.Duration
		cost, others, err := watch(ctx, b.db, l, fleet, func() error {
			start := time.Now()
			made, err := r.during(ctx, b.Window)
			calls, elapsed = float64(made), time.Since(start)
			return err
		})
		if err != nil {
			return nil, err
		}
		samples[i] = sample{otherStatements: others, readings: map[Metric]scratch.Reading{
			speed:      measured(calls / elapsed.Seconds()),
			Statements: cost.Statements.Times(1000 / calls),
			Commits:    cost.Commits.Times(1000 / calls),
			RedoBytes:  cost.RedoBytes.Times(1000 / calls),
			RedoFsyncs: cost.RedoFsyncs.Times(1000 / calls),
			RowLockMS:  cost.RowLockMS.Times(1000 / calls),
		}}
	}
	samples[0].checked = ledger.Check(r.ledgers...)
	return samples, nil
}

// watch returns how far the server's counters moved during work and the reservations that it set
// off. Statements beyond the round trips that l carried came from other clients.
func watch(ctx context.Context, db *scratch.DB, l *netfault.Link, fleet *contender.Fleet, work func() error) (cost scratch.Counters, others int64, err error) {
	if err := fleet.Settle(ctx); err != nil {
		return cost, 0, err
	}
	sent := l.Requests()
	before, err := db.Counters(ctx)
	if err != nil {
		return cost, 0, err
	}
	if err := work(); err != nil {
		return cost, 0, err
	}
	if err := fleet.Settle(ctx); err != nil {
		return cost, 0, err
	}
	after, err := db.Counters(ctx)
	cost = after.Since(before)
	return cost, max(0, int64(cost.Statements.Value)-(l.Requests()-sent)), err
}
