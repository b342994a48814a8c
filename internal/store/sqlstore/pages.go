package sqlstore

import (
	"context"
	"fmt"
	"slices"

	"github.com/jmoiron/sqlx"
)

// PageSize is the most rows that a query over a whole table returns at once. Vitess refuses a result of over 10,000.
const PageSize = 5000

// A Page ends a query's WHERE clause, and picks the next rows in the order of a unique column.
type Page struct {
	Clause string
	Args   Args
}

// InPages calls read for one page after another. read returns how many rows it found, and the last one's key.
// Outside a transaction, each page shows the table at a moment of its own.
func InPages(key string, read func(Page) (rows int, last string, err error)) error {
	order := fmt.Sprintf(" ORDER BY %s LIMIT %d", key, PageSize)
	for page := (Page{Clause: "TRUE" + order}); ; {
		rows, last, err := read(page)
		if err != nil || rows < PageSize {
			return err
		}
		page = Page{key + " > ?" + order, Args{last}}
	}
}

// SelectInPages returns all rows of a query that ends in WHERE or AND, in the order of a unique column.
func SelectInPages[T any](ctx context.Context, from sqlx.QueryerContext, key string, keyOf func(T) string, query string, args ...any) (all []T, err error) {
	err = InPages(key, func(page Page) (int, string, error) {
		var rows []T
		if err := sqlx.SelectContext(ctx, from, &rows, query+" "+page.Clause, slices.Concat(args, page.Args)...); err != nil || len(rows) == 0 {
			return 0, "", err
		}
		all = append(all, rows...)
		return len(rows), keyOf(rows[len(rows)-1]), nil
	})
	return all, err
}
