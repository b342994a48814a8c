package compare

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// indexes loads a table for each distinct order of keys, and counts its pages.
func (b *bench) indexes() stage {
	var entrants []contender.Contender
	for _, c := range contender.All() {
		switch {
		case c.Name == contender.Segments.Name:
			entrants = append(entrants, b.options.segmentsAt(10, DefaultStep, 100_000)...)
		case c.Name == contender.Snowflake.Name && !b.options.Quick:
			entrants = append(entrants, c, c.OnOneClock(), c.Per(LowRate), c.Per(HighRate))
		case c.Name == contender.Snowflake.Name || c.Name == contender.UUID7.Name:
			entrants = append(entrants, c, c.OnOneClock())
		case !c.Counter:
			entrants = append(entrants, c)
		}
	}
	s := stage{title: "index size", into: &b.result.Indexes, weight: time.Duration(b.options.Rows) * 40 * time.Microsecond}
	for _, c := range entrants {
		switch {
		case c.Name == contender.UUID4Text.Name || c.Name == contender.UUID4Binary.Name: // their sizes vary most
			s.repeats = LeastRounds
		case b.options.Quick:
			s.repeats = 2
		default:
			s.repeats = b.Repeats
		}
		var round uint64
		s.add(c, b.Processes, func(ctx context.Context, c contender.Contender, _ int) (sample, error) {
			round++
			keys, checked, err := b.drawKeys(ctx, c, b.options.Rows, round)
			if err != nil {
				return sample{}, err
			}
			loaded, err := b.countPages(ctx, c.Key, keys)
			loaded.checked = checked
			return loaded, err
		})
	}
	return s
}

// traffic is rows that arrive at the contender's own rate, or else at the workload's.
func (b *bench) traffic(c contender.Contender, rows int, seed uint64) contender.Traffic {
	return contender.Traffic{Rows: rows, Processes: b.Processes, Rate: cmp.Or(c.Rate, b.ArrivalRate), Seed: seed}
}

// drawKeys returns the keys of a table in order of arrival. A seed gives all tables the same traffic.
func (b *bench) drawKeys(ctx context.Context, c contender.Contender, rows int, seed uint64) ([]ledger.ID, ledger.Tally, error) {
	if c.Key == scratch.AutoIncrement {
		return make([]ledger.ID, rows), ledger.Tally{}, nil
	}
	keys, err := c.Keys(ctx, b.db, b.traffic(c, rows, seed))
	return keys, ledger.CheckIDs(keys), err
}

// countPages loads the keys into a new table, and measures it.
func (b *bench) countPages(ctx context.Context, key scratch.KeyType, keys []ledger.ID) (_ sample, err error) {
	table, err := newLoader(ctx, b.db, key)
	if err != nil {
		return sample{}, err
	}
	defer func() { err = errors.Join(err, table.orders.Drop(ctx)) }()
	splitsBefore, err := b.db.PageSplits(ctx)
	if err != nil {
		return sample{}, err
	}
	l, err := table.insert(ctx, keys)
	if err != nil {
		return sample{}, err
	}
	splits, err := b.db.PageSplits(ctx)
	if err != nil {
		return sample{}, err
	}
	size, err := table.orders.Size(ctx)
	rows := float64(len(keys))
	pagePerRow := float64(b.db.Server.PageBytes) / rows
	return sample{
		readings: map[Metric]scratch.Reading{
			RowsPerSecond:      measured(l.rowsPerSecond),
			PrimaryBytes:       size.PrimaryLeafPages.Times(pagePerRow),
			SecondaryBytes:     size.SecondaryLeafPages.Times(pagePerRow),
			AllocatedBytes:     size.AllocatedBytes.Times(1 / rows),
			PrimaryLeafPages:   size.PrimaryLeafPages,
			SecondaryLeafPages: size.SecondaryLeafPages,
			PageSplits:         splits.Since(splitsBefore),
			DiskReads:          l.pagesRead,
		},
		otherStatements: l.otherStatements,
	}, err
}
