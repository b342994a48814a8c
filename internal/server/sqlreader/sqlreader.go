// Package sqlreader holds the ID server's own SQL, which scans id_alloc and takes no lock.
package sqlreader

import (
	"context"
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// A Reader reads the tables of a store.
type Reader struct{ *sqlstore.Store }

// Fullest returns the n rows that have used most of their range, and leaves out
// those of series. One that cycles or serves IDs by time counts as unused.
// It scans the table once, takes no lock, and may lag.
func (s Reader) Fullest(ctx context.Context, n int) ([]sequence.Row, error) {
	fullness := "CASE WHEN LOWER(kind) = 'segments' THEN " + fullnessSQL() + " ELSE 0 END"
	// Sorting names alone keeps the wide rows out of the sort buffer.
	return s.plainRows(ctx, "SELECT "+sqlstore.RowColumns+" FROM (SELECT biz_tag AS picked FROM id_alloc WHERE biz_tag NOT LIKE ? ESCAPE '!' AND "+sqlstore.NotDropped+" ORDER BY "+
		fullness+" DESC LIMIT ?) AS fullest JOIN id_alloc ON biz_tag = picked", sqlstore.EscapeLike(sequence.ReservedPrefix)+"%", n)
}

// LastWritten returns the names of the n sequences that were changed or reserved
// from last, and leaves out the rows of series. It takes no lock, and may lag.
func (s Reader) LastWritten(ctx context.Context, n int) (names []string, err error) {
	err = s.DB().SelectContext(ctx, &names, s.SQL("SELECT biz_tag FROM id_alloc WHERE biz_tag NOT LIKE ? ESCAPE '!' ORDER BY update_time DESC LIMIT ?"),
		sqlstore.EscapeLike(sequence.ReservedPrefix)+"%", n)
	return names, s.Explain(err)
}

// Rows returns the rows of those names that exist. It takes no lock, and may lag.
func (s Reader) Rows(ctx context.Context, names []string) ([]sequence.Row, error) {
	if len(names) == 0 {
		return nil, nil
	}
	args := make(sqlstore.Args, len(names))
	for i, name := range names {
		args[i] = name
	}
	return s.plainRows(ctx, "SELECT "+sqlstore.RowColumns+" FROM id_alloc WHERE biz_tag IN ("+sqlstore.Placeholders(len(names))+")", args...)
}

func (s Reader) plainRows(ctx context.Context, query string, args ...any) (rows []sequence.Row, err error) {
	err = s.EachRow(ctx, s.DB(), nil, func(row sequence.Row) { rows = append(rows, row) }, query, args...)
	return rows, err
}

// fullnessSQL is [sequence.Row.Fullness] as an expression, closely enough to sort
// by: it ignores the increment's size, and passes 1 once the counter is past the end.
func fullnessSQL() string {
	// Each yields b where a is NULL. MySQL and SQLite share no function for this.
	least := func(a, b string) string {
		return fmt.Sprintf("CASE WHEN %[1]s < %[2]s THEN %[1]s ELSE %[2]s END", a, b)
	}
	greatest := func(a, b string) string {
		return fmt.Sprintf("CASE WHEN %[1]s > %[2]s THEN %[1]s ELSE %[2]s END", a, b)
	}
	// The fractions take the arithmetic out of BIGINT, where it could overflow, and keep the divisor from 0.
	part := func(start, end, half string) string {
		return fmt.Sprintf("(max_id + 0e0 - %[1]s) / (%[2]s + %[3]s - %[1]s)", start, end, half)
	}
	ceiling := fmt.Sprintf("CASE WHEN had_fallback <> 0 OR LOWER(fallback) <> 'none' AND increment_by = 1 AND max_value IS NULL "+
		"THEN %d ELSE %d END", int64(sequence.FallbackFloor-1), int64(math.MaxInt64))
	up := part("COALESCE(min_value, "+least("max_id", "1")+")", least("column_max", least("max_value", ceiling)), "5e-1")
	down := part("COALESCE(max_value, "+greatest("max_id", "-1")+")", greatest("column_min", fmt.Sprintf("COALESCE(min_value, %d)", int64(-math.MaxInt64))), "-5e-1")
	return "CASE WHEN `cycle` <> 0 THEN 0 WHEN increment_by > 0 THEN " + up + " ELSE " + down + " END"
}
