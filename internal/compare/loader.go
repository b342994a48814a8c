package compare

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// RowsPerStatement makes a load show the cost of the index, not that of the commit.
const RowsPerStatement = 500

// A loader fills a new table over one connection.
type loader struct {
	db      *scratch.DB
	orders  *scratch.Orders
	link    netfault.Link
	process *scratch.Process
	pool    *sql.DB
	rows    int
}

func newLoader(ctx context.Context, db *scratch.DB, key scratch.KeyType) (_ *loader, err error) {
	l := &loader{db: db}
	if l.orders, err = db.NewOrders(ctx, key); err != nil {
		return nil, err
	}
	l.process = db.NewProcess(&l.link)
	if l.pool, err = l.process.SQL(); err == nil {
		err = l.pool.PingContext(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, l.close(ctx))
	}
	return l, nil
}

func (l *loader) close(ctx context.Context) error {
	return errors.Join(l.process.Close(), l.orders.Drop(ctx))
}

// loadCost is what one call of insert took.
type loadCost struct {
	rowsPerSecond   float64
	pagesRead       scratch.Reading
	otherStatements int64
}

// insert adds a row for each key, in order.
func (l *loader) insert(ctx context.Context, keys []ledger.ID) (loadCost, error) {
	var elapsed time.Duration
	cost, others, err := watch(ctx, l.db, &l.link, new(contender.Fleet), func() error {
		start := time.Now()
		for batch := range slices.Chunk(keys, RowsPerStatement) {
			if _, err := l.orders.Insert(ctx, l.pool, l.rows, batch...); err != nil {
				return err
			}
			l.rows += len(batch)
		}
		elapsed = time.Since(start)
		return nil
	})
	return loadCost{float64(len(keys)) / elapsed.Seconds(), cost.DiskReads, others}, err
}
