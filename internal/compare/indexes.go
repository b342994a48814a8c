package compare

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

const (
	// ArrivalRate is the most keys a second that are drawn from a clock. How they pack depends on
	// how many share a tick, so flat out they would not pack as they do in service.
	ArrivalRate = 10_000
	// RowsPerStatement makes a load show the cost of the index, not that of the commit.
	RowsPerStatement = 500
)

// indexes loads a table for each distinct order of keys, and counts its pages.
func (b *bench) indexes() stage {
	var entrants []contender.Contender
	for _, c := range contender.All() {
		if c.Name == contender.Segments.Name {
			entrants = append(entrants, c.At(10), c.At(DefaultStep), c.At(100_000))
		} else if !c.Counter {
			entrants = append(entrants, c)
		}
	}
	s := stage{title: "index size", into: &b.result.Indexes, repeats: min(b.Repeats, 2), weight: time.Duration(b.options.Rows) * 40 * time.Microsecond}
	var keys [][]ledger.ID
	var checked []ledger.Tally
	for i, c := range entrants {
		s.add(c, b.Processes, func(ctx context.Context, c contender.Contender, _ int) (_ sample, err error) {
			if keys == nil {
				if keys, checked, err = b.drawKeys(ctx, entrants); err != nil {
					return sample{}, err
				}
			}
			loaded, err := b.load(ctx, c.Key, keys[i])
			loaded.checked, checked[i] = checked[i], ledger.Tally{} // repeats load the same keys
			return loaded, err
		})
	}
	return s
}

// drawKeys draws each entrant's keys in order of arrival. The entrants wait for the clock together.
func (b *bench) drawKeys(ctx context.Context, entrants []contender.Contender) ([][]ledger.ID, []ledger.Tally, error) {
	keys, checked := make([][]ledger.ID, len(entrants)), make([]ledger.Tally, len(entrants))
	// Opening every fleet at once could use up the server's connections.
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, 4*maxSimulated/b.Processes))
	for i, c := range entrants {
		if c.Key == scratch.AutoIncrement {
			keys[i] = make([]ledger.ID, b.options.Rows)
			continue
		}
		group.Go(func() (err error) {
			keys[i], checked[i], err = b.interleave(ctx, c, b.options.Rows)
			return err
		})
	}
	return keys, checked, group.Wait()
}

// interleave draws each key from a process chosen at random. Strict turns would end all segments
// at the same moment, which moves the page counts by up to a fifth.
func (b *bench) interleave(ctx context.Context, c contender.Contender, rows int) (_ []ledger.ID, _ ledger.Tally, err error) {
	fleet, err := c.Start(ctx, b.db, new(netfault.Link), b.Processes)
	if err != nil {
		return nil, ledger.Tally{}, err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	keys := make([]ledger.ID, rows)
	// A ticker drops the ticks that a busy machine misses. Catching up would crowd keys into one millisecond.
	milliseconds := time.NewTicker(time.Millisecond)
	defer milliseconds.Stop()
	for i := range keys {
		if !c.Counter && i%(ArrivalRate/1000) == 0 {
			<-milliseconds.C
		}
		if keys[i], err = fleet.Sources[rand.IntN(b.Processes)](ctx); err != nil || ctx.Err() != nil {
			return nil, ledger.Tally{}, errors.Join(err, ctx.Err())
		}
	}
	return keys, ledger.CheckIDs(keys), nil
}

// load inserts the keys in order, over one connection, into a new table.
func (b *bench) load(ctx context.Context, key scratch.KeyType, keys []ledger.ID) (_ sample, err error) {
	orders, err := b.db.NewOrders(ctx, key)
	if err != nil {
		return sample{}, err
	}
	l := new(netfault.Link)
	process := b.db.NewProcess(l)
	defer func() { err = errors.Join(err, process.Close(), orders.Drop(ctx)) }()
	pool, err := process.SQL()
	if err == nil {
		err = pool.PingContext(ctx)
	}
	if err != nil {
		return sample{}, err
	}
	splitsBefore, err := b.db.PageSplits(ctx)
	if err != nil {
		return sample{}, err
	}
	var elapsed time.Duration
	cost, others, err := b.watch(ctx, l, new(contender.Fleet), func() error {
		start, row := time.Now(), 0
		for batch := range slices.Chunk(keys, RowsPerStatement) {
			if _, err := orders.Insert(ctx, pool, row, batch...); err != nil {
				return err
			}
			row += len(batch)
		}
		elapsed = time.Since(start)
		return nil
	})
	if err != nil {
		return sample{}, err
	}
	splits, err := b.db.PageSplits(ctx)
	if err != nil {
		return sample{}, err
	}
	size, err := orders.Size(ctx)
	rows := float64(len(keys))
	pagePerRow := float64(b.db.Server.PageBytes) / rows
	return sample{
		readings: map[Metric]scratch.Reading{
			RowsPerSecond:      measured(rows / elapsed.Seconds()),
			PrimaryBytes:       size.PrimaryLeafPages.Times(pagePerRow),
			SecondaryBytes:     size.SecondaryLeafPages.Times(pagePerRow),
			AllocatedBytes:     size.AllocatedBytes.Times(1 / rows),
			PrimaryLeafPages:   size.PrimaryLeafPages,
			SecondaryLeafPages: size.SecondaryLeafPages,
			PageSplits:         splits.Since(splitsBefore),
			DiskReads:          cost.DiskReads,
		},
		otherStatements: others,
	}, err
}
