package movein

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/store/mysqladmin"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// ReadTinyID returns the sequences in tinyid's table.
func ReadTinyID(ctx context.Context, db *sqlstore.Store, options ImportOptions) (*Source, error) {
	mysql, ok := mysqladmin.Of(db)
	if !ok {
		return nil, errors.New("tinyid's table is in MySQL: give that database with --dsn or --from")
	}
	rows, err := mysql.TinyIDs(ctx)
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

func fromTinyID(row mysqladmin.TinyID, options ImportOptions) (*arrival, error) {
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
