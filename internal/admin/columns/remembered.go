package columns

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence"
)

// AdoptionMark starts the description of an adopted sequence, and its column
// follows. The first release remembers a column in no other way, and neither
// can this one on tables that were never migrated.
const AdoptionMark = "adopted from "

// Marked returns the source that a sequence has only in its description. It has yet to be read.
func Marked(r sequence.Record) (Source, bool) {
	text, marked := strings.CutPrefix(r.Description, AdoptionMark)
	column, err := admindb.ParseColumn(text)
	return Source{Key: Key{Column: column}, Adopted: true}, marked && err == nil && !r.ColumnMax.Valid
}

// Remembered returns a sequence's sources. from is db, or a transaction on it.
// One that is only [Marked] is read now, and has no Tables if it is gone.
func Remembered(ctx context.Context, db *admindb.DB, from sqlx.QueryerContext, r sequence.Record) ([]Source, error) {
	if source, marked := Marked(r); marked {
		return readMarked(ctx, db, source)
	}
	if !r.ColumnMax.Valid {
		return nil, nil
	}
	var sources []Source
	err := sqlx.SelectContext(ctx, from, &sources, "SELECT "+sourceColumns+" FROM id_column WHERE biz_tag = ? ORDER BY 2, 3, 4, 1", r.Name)
	return sources, db.Explain(err)
}

func readMarked(ctx context.Context, db *admindb.DB, source Source) ([]Source, error) {
	server := &Server{DB: db}
	if !server.IsMySQL() {
		return nil, nil // only MySQL's tables were ever adopted
	}
	if err := db.DB().GetContext(ctx, &server.home, "SELECT DATABASE()"); err != nil {
		return nil, db.Explain(err)
	}
	pattern := source.Column
	pattern.Database = cmp.Or(pattern.Database, server.home)
	selection, err := server.match(ctx, pattern)
	if len(selection.Sources) > 0 {
		source = selection.Sources[0]
		source.Adopted = true
	} else {
		source.Min, source.Max = math.MinInt64, math.MaxInt64
	}
	return []Source{source}, err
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
	return &all, nil
}

// WithRange returns the record with the range of its column, if it is only [Marked].
func WithRange(ctx context.Context, db *admindb.DB, r sequence.Record) (sequence.Record, error) {
	source, marked := Marked(r)
	if !marked {
		return r, nil
	}
	sources, err := readMarked(ctx, db, source)
	r.Row = Bound(r.Row, sources)
	return r, err
}

const sourceColumns = "server, database_name, table_name, column_name, dsn, adopted, table_count, column_type, column_min, column_max"

// CanRemember returns why columns cannot be remembered: the tables are those of
// the first release, or this user has only the rights that it asked for.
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
	return db.Explain(InsertAll(ctx, tx, "id_column", "biz_tag, "+sourceColumns, rows))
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
