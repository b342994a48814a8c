package movein

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// ReadTinyID returns the sequences in tinyid's table.
func ReadTinyID(ctx context.Context, db *admindb.DB, options ImportOptions) (*Source, error) {
	mysql, ok := mysqldb.Of(db)
	if !ok {
		return nil, errors.New("tinyid's table is in MySQL: give that database with --dsn or --from")
	}
	rows, err := tinyIDs(ctx, mysql)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("tiny_id_info has no rows: check that this is the database that tinyid uses")
	}
	arrivals := make([]*arrival, len(rows))
	seen := map[string]string{}
	for i, row := range rows {
		if first, taken := seen[strings.ToLower(row.Name)]; taken {
			return nil, fmt.Errorf("tinyid's %q would merge with %q, since letter case is ignored: rename one", row.Name, first)
		}
		seen[strings.ToLower(row.Name)] = row.Name
		if arrivals[i], err = fromTinyID(row, options); err != nil {
			return nil, fmt.Errorf("tinyid's %q: %w", row.Name, err)
		}
	}
	return &Source{arrivals: arrivals}, nil
}

func fromTinyID(row tinyID, options ImportOptions) (*arrival, error) {
	if row.Remainder < 0 || row.Remainder >= row.Delta || row.MaxID < 0 {
		return nil, fmt.Errorf("max_id %d, delta %d and remainder %d describe no IDs: mend or remove the row", row.MaxID, row.Delta, row.Remainder)
	}
	// tinyid's step is a span of numbers, of which one in delta is an ID.
	change := admin.Change{Start: &row.Remainder, IncrementBy: &row.Delta, Step: new(max(1, row.Step/row.Delta))}
	record, err := options.over(change).NewRecord(row.Name)
	if err != nil {
		return nil, err
	}
	record.Row, err = admin.Passing(record.Row, row.MaxID)
	return &arrival{Record: record, defined: true, positioned: true}, err
}

// A tinyID is a row of tinyid's table. Its IDs are the numbers that leave
// Remainder when divided by Delta, and it has reserved those up to MaxID.
type tinyID struct {
	Name      string `db:"biz_type"`
	MaxID     int64  `db:"max_id"`
	Step      int64  `db:"step"`
	Delta     int64  `db:"delta"`
	Remainder int64  `db:"remainder"`
}

// tinyIDs returns the rows of tiny_id_info.
func tinyIDs(ctx context.Context, d mysqldb.Database) ([]tinyID, error) {
	rows, err := sqlstore.SelectInPages(ctx, d.DB, "biz_type", func(row tinyID) string { return row.Name },
		"SELECT biz_type, max_id, COALESCE(step, 0) AS step, delta, remainder FROM tiny_id_info WHERE")
	if mysqlerr.Is(err, mysqlerr.UnknownTable) || mysqlerr.IsDenied(err) {
		return nil, fmt.Errorf("%w: point the DSN at tinyid's database, or give that one with --from", err)
	}
	return rows, d.Store.Explain(err)
}
