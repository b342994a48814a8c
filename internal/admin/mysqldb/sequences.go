package mysqldb

import (
	"context"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// RowsBeforeMigrating returns the sequences by name, for a command that looks first and migrates afterwards.
// It reads the first migration's columns alone, and finds no row where the table is missing.
func (d Database) RowsBeforeMigrating(ctx context.Context) (rows []sequence.Row, err error) {
	rows, err = sqlstore.SelectInPages(ctx, d.DB, "biz_tag", func(r sequence.Row) string { return r.Name },
		"SELECT biz_tag, max_id, step, max_step, increment_by, min_value, max_value, `cycle`, "+
			"fallback, failover_gap, high_water, had_fallback FROM id_alloc WHERE")
	if mysqlerr.Is(err, mysqlerr.UnknownTable) {
		return nil, nil
	}
	return rows, d.Store.Explain(err)
}
