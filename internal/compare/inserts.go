package compare

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// DefaultStep is the step of a sequence for which nobody chose one.
const DefaultStep = 1_000

// inserts has every process get an ID and commit one row with it, over and over.
func (b *bench) inserts() stage {
	s := stage{title: "single-row inserts", into: &b.result.Inserts, repeats: b.Repeats, weight: b.Window * 2}
	for _, c := range contender.All() {
		// Between INSERTs, the other kinds of segment are no different from Segments.
		if c.Name != contender.OneBuffer.Name && c.Name != contender.Adaptive.Name {
			s.add(c.At(DefaultStep), b.Processes, b.insertRows)
		}
	}
	return s
}

func (b *bench) insertRows(ctx context.Context, c contender.Contender, n int) (_ sample, err error) {
	orders, err := b.db.NewOrders(ctx, c.Key)
	if err != nil {
		return sample{}, err
	}
	defer func() { err = errors.Join(err, orders.Drop(ctx)) }()
	var rows atomic.Int64
	return b.throughput(ctx, c, n, RowsPerSecond, func(fleet *contender.Fleet) (*race, error) {
		r := &race{batch: 1}
		for i, source := range fleet.Sources {
			pool, err := fleet.Processes[i].SQL()
			if err != nil {
				return nil, err
			}
			r.work = append(r.work, func(ctx context.Context) (ledger.ID, error) {
				id, err := source(ctx)
				if err != nil {
					return id, err
				}
				result, err := orders.Insert(ctx, pool, int(rows.Add(1)), id)
				if err != nil || c.Key != scratch.AutoIncrement {
					return id, err
				}
				assigned, err := result.LastInsertId()
				return ledger.Int(assigned), err
			})
		}
		return r, nil
	})
}
