package contender

import (
	"context"
	"database/sql"
	"fmt"
	"sync"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// counterRow is a row whose max_id is the first number that nobody has taken.
type counterRow struct {
	table, tag string
	isMySQL    bool
}

// advance moves the row on by its step and returns the new max_id.
type advance func(ctx context.Context, pool *sql.DB, row counterRow) (int64, error)

// counted is the prepare of a contender whose processes each hold one block from a shared row,
// and fetch the next when it is used up.
func counted(next advance) func(context.Context, *scratch.DB, int64) (join, error) {
	return func(ctx context.Context, db *scratch.DB, step int64) (join, error) {
		table, err := db.Table(ctx, "counter", "(biz_tag VARCHAR(128) NOT NULL PRIMARY KEY, max_id BIGINT NOT NULL, step INT NOT NULL)")
		if err != nil {
			return nil, err
		}
		row := counterRow{table, db.NewName(), db.IsMySQL()}
		err = db.Exec(ctx, fmt.Sprintf("INSERT INTO %s VALUES ('%s', 1, %d)", table, row.tag, step))
		return func(_ context.Context, process *scratch.Process) (Source, error) {
			pool, err := process.SQL()
			return blocks(step, func(ctx context.Context) (int64, error) { return next(ctx, pool, row) }), err
		}, err
	}
}

// blocks serves [end-step, end) for each end that reserve returns.
func blocks(step int64, reserve func(context.Context) (int64, error)) Source {
	var mu sync.Mutex
	var next, end int64
	return func(ctx context.Context) (ledger.ID, error) {
		mu.Lock()
		defer mu.Unlock()
		if next == end {
			reserved, err := reserve(ctx)
			if err != nil {
				return ledger.ID{}, err
			}
			next, end = reserved-step, reserved
		}
		next++
		return ledger.Int(next - 1), nil
	}
}
