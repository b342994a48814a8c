package compare

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// DefaultStep is the step of a sequence for which nobody chose one.
const DefaultStep = 1_000

// inserts has every process get an ID and commit one row with it, over and over.
func (b *bench) inserts() stage {
	s := stage{title: "single-row inserts", into: &b.result.Inserts, repeats: b.Rounds, weight: b.Window + 100*time.Millisecond}
	for _, c := range b.contenders() {
		switch {
		case c.Name == contender.Segments.Name:
			for _, c := range b.options.segmentsAt(DefaultStep) {
				s.addSeveral(c, b.Processes, b.insertRows)
			}
		// Between INSERTs, the other kinds of segment are no different from Segments.
		case c.Name != contender.OneBuffer.Name && c.Name != contender.Adaptive.Name && c.Callers == 0:
			s.addSeveral(c.At(DefaultStep), b.Processes, b.insertRows)
		}
	}
	s.rankAgainst(contender.AutoIncrement, RowsPerSecond)
	return s
}

func (b *bench) insertRows(ctx context.Context, c contender.Contender, n int) (_ []sample, err error) {
	orders, err := b.db.NewOrders(ctx, c.Key)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, orders.Drop(ctx)) }()
	var rows atomic.Int64
	insert := func(ctx context.Context, to sqlx.ExecerContext, source contender.Source) (ledger.ID, error) {
		id, err := source(ctx)
		if err != nil {
			return id, err
		}
		result, err := orders.Insert(ctx, to, int(rows.Add(1)), id)
		if err != nil || c.Key != scratch.AutoIncrement {
			return id, err
		}
		assigned, err := result.LastInsertId()
		return ledger.Int(assigned), err
	}
	return b.throughput(ctx, c, n, 1, RowsPerSecond, func(fleet *contender.Fleet) (*race, error) {
		r := &race{batch: 1}
		for i, source := range fleet.Sources {
			pool, err := fleet.Processes[i].SQL()
			if err != nil {
				return nil, err
			}
			r.work = append(r.work, func(ctx context.Context) (id ledger.ID, err error) {
				if fleet.InTx == nil {
					return insert(ctx, pool, source)
				}
				err = fleet.Processes[i].Transact(ctx, func(tx scratch.Tx) error {
					id, err = insert(ctx, tx, func(ctx context.Context) (ledger.ID, error) { return fleet.InTx(ctx, tx) })
					return err
				})
				return id, err
			})
		}
		return r, nil
	})
}
