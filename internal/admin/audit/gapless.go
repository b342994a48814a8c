// Package audit reads what gapless counters have issued, for comparing with the documents.
package audit

import (
	"context"
	"errors"
	"fmt"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// A Period is what one counter has issued in one scope and period: each number from First to Last, and no other.
type Period struct {
	Name   string `db:"name" json:"name"`
	Scope  string `db:"scope" json:"scope"`
	Period string `db:"period" json:"period"`
	First  int64  `db:"first_number" json:"first,string"`
	// Last is one below First while Count is 0.
	Last  int64 `db:"n" json:"last,string"`
	Count int64 `db:"issued" json:"count,string"`
}

// Gapless returns the committed periods of the named counter, or of all if name is empty.
// It takes no lock, and needs only the right to read id_gapless.
func Gapless(ctx context.Context, db *admindb.DB, name string) ([]Period, error) {
	if _, onMySQL := mysqldb.Of(db); !onMySQL {
		return nil, errors.New("gapless counters live in MySQL, beside their documents: give that database with --dsn")
	}
	all := []Period{}
	for after := (Period{}); ; after = all[len(all)-1] {
		// The key is compared column by column, since MySQL finds no range of an index for a row's comparison.
		query := fmt.Sprintf("SELECT name, scope, period, first_number, n, n - first_number + 1 AS issued FROM id_gapless "+
			"WHERE (name > X'%[1]x' OR name = X'%[1]x' AND (scope > X'%[2]x' OR scope = X'%[2]x' AND period > X'%[3]x'))", after.Name, after.Scope, after.Period)
		if name != "" {
			query += fmt.Sprintf(" AND name = X'%x'", sequence.FoldName(name))
		}
		var page []Period
		err := db.DB().SelectContext(ctx, &page, fmt.Sprintf("%s ORDER BY name, scope, period LIMIT %d", query, sqlstore.PageSize))
		if mysqlerr.Is(err, mysqlerr.UnknownTable) {
			return nil, fmt.Errorf("%w: give the database that holds the documents with --dsn", err)
		}
		if all = append(all, page...); err != nil || len(page) < sqlstore.PageSize {
			return all, db.Explain(err)
		}
	}
}
