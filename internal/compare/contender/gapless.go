package contender

import (
	"context"
	"strconv"
	"time"

	"github.com/idalloc/idalloc/gapless"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// Gapless has all processes number the documents of one scope, which is its worst case.
var Gapless = Contender{Name: "gapless", Title: "Gapless, one scope", Counter: true, Step: 1, NeedsMySQL: true, prepareInTx: gaplessCounter}

// InTx takes an ID inside the transaction that stores its row.
type InTx func(ctx context.Context, tx scratch.Tx) (ledger.ID, error)

func gaplessCounter(ctx context.Context, db *scratch.DB) (InTx, error) {
	if err := db.CreateGapless(ctx); err != nil {
		return nil, err
	}
	counter, err := gapless.New(db.NewName(), "{n}", time.UTC)
	return func(ctx context.Context, tx scratch.Tx) (ledger.ID, error) {
		text, err := counter.Next(ctx, tx, "", time.Now())
		if err != nil {
			return ledger.ID{}, err
		}
		n, err := strconv.ParseInt(text, 10, 64)
		return ledger.Int(n), err
	}, err
}

// alone gives each ID a transaction of its own, which stores nothing else.
func (take InTx) alone(_ context.Context, process *scratch.Process) (Source, error) {
	_, err := process.SQL()
	return func(ctx context.Context) (id ledger.ID, err error) {
		err = process.Transact(ctx, func(tx scratch.Tx) error { id, err = take(ctx, tx); return err })
		return id, err
	}, err
}
