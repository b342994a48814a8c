package compare

import (
	"context"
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

// A loader fills a new table.
type loader struct {
	db     *scratch.DB
	orders *scratch.Orders
	rows   int
}

func newLoader(ctx context.Context, db *scratch.DB, key scratch.KeyType) (*loader, error) {
	orders, err := db.NewOrders(ctx, key)
	return &loader{db: db, orders: orders}, err
}

// loadCost is what one call of insert took.
type loadCost struct {
	rowsPerSecond   float64
	pagesRead       scratch.Reading
	otherStatements int64
}

// insert adds a row for each key, in order, over one connection.
func (l *loader) insert(ctx context.Context, keys []ledger.ID) (_ loadCost, err error) {
	link := new(netfault.Link)
	process := l.db.NewProcess(link)
	defer func() { err = errors.Join(err, process.Close()) }()
	pool, err := process.SQL()
	if err == nil {
		err = pool.PingContext(ctx)
	}
	if err != nil {
		return loadCost{}, err
	}
	var elapsed time.Duration
	cost, others, err := watch(ctx, l.db, link, new(contender.Fleet), func() error {
		start := time.Now()
		for batch := range slices.Chunk(keys, RowsPerStatement) {
			if _, err := l.orders.Insert(ctx, pool, l.rows, batch...); err != nil {
				return err
			}
			l.rows += len(batch)
		}
		elapsed = time.Since(start)
		return nil
	})
	return loadCost{float64(len(keys)) / elapsed.Seconds(), cost.DiskReads, others}, err
}
