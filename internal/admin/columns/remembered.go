package columns

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence"
)

// Remembered returns a sequence's sources. from is db, or a transaction on it.
func Remembered(ctx context.Context, db *admindb.DB, from sqlx.QueryerContext, r sequence.Record) ([]Source, error) {
	if !r.ColumnMax.Valid {
		return nil, nil
	}
	var sources []Source
	err := sqlx.SelectContext(ctx, from, &sources, selectSources+"biz_tag = ? ORDER BY 2, 3, 4, 1", r.Name)
	return sources, db.Explain(err)
}

// RereadAll returns what all of a sequence's sources match now.
func (s *Servers) RereadAll(ctx context.Context, name string) (*Selection, error) {
	db := s.own.DB
	r, err := db.Record(ctx, name)
	if err != nil {
		return nil, err
	}
	sources, err := Remembered(ctx, db, db.DB(), r)
	if err == nil && len(sources) == 0 {
		err = fmt.Errorf("%q remembers no column to read again: name one with --table", r.Name)
	}
	if err != nil {
		return nil, err
	}
	var all Selection
	for _, source := range sources {
		selection, err := s.Reread(ctx, source)
		if err != nil {
			return nil, err
		}
		all.Add(selection)
	}
	return &all, s.CheckSetAside()
}

const (
	sourceColumns = "server, database_name, table_name, column_name, dsn, adopted, table_count, column_type, column_min, column_max"
	selectSources = "SELECT " + sourceColumns + ", COALESCE(set_aside, '') AS set_aside FROM id_column WHERE "
)

// CanRemember returns an error if this user lacks the rights to remember columns.
func CanRemember(ctx context.Context, db *admindb.DB) error {
	// REPLACE takes the rights to insert and to delete.
	if _, err := db.DB().ExecContext(ctx, "REPLACE INTO id_column SELECT * FROM id_column WHERE 1 = 0"); err != nil {
		return fmt.Errorf("cannot remember columns: %w", db.Explain(err))
	}
	return nil
}

// Remember replaces a sequence's sources. The caller writes their [Bound] in the same transaction.
func Remember(ctx context.Context, db *admindb.DB, tx *sqlx.Tx, name string, sources []Source) error {
	type row struct {
		Sequence string `db:"biz_tag"`
		Source
	}
	rows := make([]row, len(sources))
	for i, source := range sources {
		rows[i] = row{name, source}
	}
	if _, err := tx.ExecContext(ctx, "DELETE FROM id_column WHERE biz_tag = ?", name); err != nil {
		return db.Explain(err)
	}
	return db.Explain(InsertAll(ctx, tx, "id_column", "biz_tag, set_aside, "+sourceColumns, rows))
}

// Forget removes all that is kept of a sequence's columns and their adoption.
func Forget(ctx context.Context, db *admindb.DB, tx *sqlx.Tx, name string) error {
	for _, table := range []string{"id_column", "id_adoption"} {
		if _, err := tx.ExecContext(ctx, "DELETE FROM "+table+" WHERE biz_tag = ?", name); err != nil {
			return db.Explain(err)
		}
	}
	return nil
}

// InsertAll inserts structs whose db tags have the given names, many to a statement.
func InsertAll[T any](ctx context.Context, tx *sqlx.Tx, table, names string, rows []T) error {
	statement := fmt.Sprintf("INSERT INTO %s (%s) VALUES (:%s)", table, names, strings.ReplaceAll(names, ", ", ", :"))
	for batch := range slices.Chunk(rows, 500) {
		if _, err := tx.NamedExecContext(ctx, statement, batch); err != nil {
			return err
		}
	}
	return nil
}
