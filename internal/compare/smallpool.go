package compare

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

const (
	// poolBytesPerRow makes even the tightest primary index, of about 98 bytes a row, half as large again as the pool.
	poolBytesPerRow = 64
	// Of a table's rows, each of the last few twentieths is timed.
	timedShare = 20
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
	s := stage{title: "inserts on a small buffer pool", into: &b.result.SmallPool, repeats: 1, weight: time.Duration(b.SmallPoolRows) * 80 * time.Microsecond}
	if b.small != nil {
		for _, c := range []contender.Contender{
			contender.AutoIncrement, contender.Segments.At(DefaultStep), contender.Snowflake, contender.UUID4Text, contender.UUID4Binary, contender.UUID7,
		} {
			s.addSeveral(c, b.Processes, b.outgrow)
		}
	}
	return s
}

// outgrow fills a table, and times its last rows in several parts.
func (b *bench) outgrow(ctx context.Context, c contender.Contender, _ int) (_ []sample, err error) {
	keys, checked, err := b.drawKeys(ctx, c, b.SmallPoolRows)
	if err != nil {
		return nil, err
	}
	table, err := newLoader(ctx, b.small, c.Key)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, table.close(ctx)) }()
	part := len(keys) / timedShare
	if _, err := table.insert(ctx, keys[:len(keys)-b.Repeats*part]); err != nil {
		return nil, err
	}
	samples := make([]sample, b.Repeats)
	for i := range samples {
		l, err := table.insert(ctx, keys[table.rows:][:part])
		if err != nil {
			return nil, err
		}
		samples[i] = sample{otherStatements: l.otherStatements, readings: map[Metric]scratch.Reading{
			RowsPerSecond: measured(l.rowsPerSecond),
			PagesRead:     l.pagesRead.Times(1000 / float64(part)),
		}}
	}
	size, err := table.orders.Size(ctx)
	samples[0].checked, samples[0].readings[TableBytes] = checked, size.AllocatedBytes
	return samples, err
}
