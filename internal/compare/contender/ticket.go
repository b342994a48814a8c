package contender

import (
	"context"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// Ticket inserts a row into an AUTO_INCREMENT table for each ID. Its processes share no row lock.
var Ticket = Contender{
	Name: "ticket", Title: "Ticket table", Counter: true, Step: 1,
	prepare: func(ctx context.Context, db *scratch.DB, _ int64) (join, error) {
		table, err := db.Table(ctx, "ticket", "("+db.KeyColumn(scratch.AutoIncrement)+")")
		return func(_ context.Context, process *scratch.Process) (Source, error) {
			pool, err := process.SQL()
			return func(ctx context.Context) (ledger.ID, error) {
				result, err := pool.ExecContext(ctx, "INSERT INTO "+table+" (id) VALUES (NULL)")
				if err != nil {
					return ledger.ID{}, err
				}
				id, err := result.LastInsertId()
				return ledger.Int(id), err
			}, err
		}, err
	},
}
