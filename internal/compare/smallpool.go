package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

const (
	// poolBytesPerRow makes even the tightest primary index, of about 98 bytes a row, half as large again as the pool.
	poolBytesPerRow = 64
	// partsPerTable sizes the part of a table's rows that one round times.
	partsPerTable = 50
)

// openSmallPool connects to the second server, and works out how many rows outgrow its buffer pool.
func (b *bench) openSmallPool(ctx context.Context) (err error) {
	if b.small, err = scratch.Open(ctx, b.options.SmallPool); err != nil {
		return fmt.Errorf("--small-pool-dsn: %w", err)
	}
	pool := b.small.Server.BufferPoolBytes
	if pool/poolBytesPerRow > MaxRows {
		return errors.Join(fmt.Errorf("--small-pool-dsn names a server with a buffer pool of %d MiB, which %d rows do not outgrow: "+
			"start it with --innodb-buffer-pool-size=8M", pool>>20, MaxRows), b.small.Close())
	}
	b.SmallPoolRows = int(pool/poolBytesPerRow) / 1000 * 1000
	return nil
}

// smallPool inserts into tables that have outgrown the buffer pool.
func (b *bench) smallPool() stage {
	s := stage{title: "inserts on a small buffer pool", into: &b.result.SmallPool, repeats: b.Rounds,
		weight: time.Duration(b.SmallPoolRows/b.Rounds) * 80 * time.Microsecond}
	if b.small == nil {
		return s
	}
	entrants := slices.Concat([]contender.Contender{contender.AutoIncrement}, b.options.segmentsAt(DefaultStep),
		[]contender.Contender{contender.Snowflake, contender.UUID4Text, contender.UUID4Binary, contender.UUID7})
	for _, c := range entrants {
		s.add(c, b.Processes, b.onItsOwnTable())
	}
	if s.rankAgainst(contender.AutoIncrement, RowsPerSecond); s.ranking.control != 0 {
		s.trials[s.ranking.control].measure = once(b.onItsOwnTable())
	}
	return s
}

// onItsOwnTable returns a measurement that fills a table in its first round, and adds to it in each.
func (b *bench) onItsOwnTable() func(context.Context, contender.Contender, int) (sample, error) {
	var table *outgrown
	return func(ctx context.Context, c contender.Contender, _ int) (_ sample, err error) {
		if table == nil {
			if table, err = b.outgrow(ctx, c); err != nil {
				return sample{}, err
			}
		}
		return table.timePart(ctx)
	}
}

// outgrown is a table that is larger than the buffer pool, and grows on in each round.
type outgrown struct {
	*loader
	keys    []ledger.ID
	checked ledger.Tally
	part    int
}

// outgrow fills a table, but for two parts for each round.
func (b *bench) outgrow(ctx context.Context, c contender.Contender) (_ *outgrown, err error) {
	t := &outgrown{part: b.SmallPoolRows / partsPerTable}
	if t.keys, t.checked, err = b.drawKeys(ctx, c, b.SmallPoolRows, 1); err != nil {
		return nil, err
	}
	if t.loader, err = newLoader(ctx, b.small, c.Key); err != nil {
		return nil, err
	}
	_, err = t.insert(ctx, t.keys[:len(t.keys)-2*b.Rounds*t.part])
	return t, err
}

// timePart inserts two parts and times the second. The first wins back the pool from the table
// that went before. After its last part, the table is measured and dropped.
func (t *outgrown) timePart(ctx context.Context) (_ sample, err error) {
	var cost loadCost
	for range 2 {
		if cost, err = t.insert(ctx, t.keys[t.rows:][:t.part]); err != nil {
			return sample{}, err
		}
	}
	s := sample{otherStatements: cost.otherStatements, readings: map[Metric]scratch.Reading{
		RowsPerSecond: measured(cost.rowsPerSecond),
		PagesRead:     cost.pagesRead.Times(1000 / float64(t.part)),
	}}
	if t.rows < len(t.keys) {
		return s, nil
	}
	size, err := t.orders.Size(ctx)
	s.checked, s.readings[TableBytes] = t.checked, size.AllocatedBytes
	return s, errors.Join(err, t.orders.Drop(ctx))
}
