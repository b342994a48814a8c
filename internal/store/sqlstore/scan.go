package sqlstore

import (
	"context"
	"database/sql"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/sequence"
)

// A scannedRecord is a row of id_alloc, with what a query has computed beside it.
type scannedRecord struct {
	sequence.Record
	// trusted says that the server which answered is the one last written to.
	trusted bool
}

// scanByName runs a query, and for each row scans the columns into the targets
// of their names and calls visit. With SELECT *, one query thus serves the tables of
// every release: a target whose column is not there yet keeps its value, and a
// column that is unknown here is passed over. It returns the columns' names.
func (s *Store) scanByName(
	ctx context.Context, from sqlx.QueryerContext, byName map[string]any, visit func(), query string, args ...any,
) ([]string, error) {
	rows, err := from.QueryContext(ctx, s.SQL(query), args...)
	if err != nil {
		return nil, s.Explain(err)
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	if err != nil {
		return nil, s.Explain(err)
	}
	targets := make(Args, len(columns))
	for i, column := range columns {
		if targets[i] = byName[strings.ToLower(column)]; targets[i] == nil {
			targets[i] = new(sql.RawBytes)
		}
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, s.Explain(err)
		}
		visit()
	}
	return columns, s.Explain(rows.Err())
}

// eachRecord calls visit for each row of a query on id_alloc.
func (s *Store) eachRecord(ctx context.Context, from sqlx.QueryerContext, visit func(scannedRecord), query string, args ...any) error {
	var r scannedRecord
	var description, kind sql.NullString
	var fallback string
	var cycle, hadFallback int64
	var columnMax presence
	_, err := s.scanByName(ctx, from, map[string]any{
		"biz_tag": &r.Name, "max_id": &r.MaxID, "step": &r.Step, "max_step": &r.MaxStep, "increment_by": &r.IncrementBy,
		"min_value": &r.MinValue, "max_value": &r.MaxValue, "cycle": &cycle, "fallback": &fallback, "failover_gap": &r.FailoverGap,
		"description": &description, "high_water": &r.HighWater, "generation": &r.Generation, "had_fallback": &hadFallback,
		"kind": &kind, "column_min": &r.ColumnMin, "column_max": &columnMax,
		"idalloc_update_time": &r.UpdateTime, "idalloc_trusted": &r.trusted,
	}, func() {
		r.Description, r.Cycle, r.HadFallback, r.ColumnMax = description.String, cycle != 0, hadFallback != 0, columnMax.NullInt64
		r.Fallback, r.Kind = sequence.Fallback(word(fallback)), sequence.KindSegments
		// Without column_max the table is not migrated, and a column kind came with a fork of Leaf.
		if columnMax.present {
			r.Kind = sequence.Kind(word(kind.String))
			s.hasKind.Store(true)
		}
		visit(r)
	}, query, args...)
	return err
}

// word returns a value of the columns fallback and kind in lower case, since SQLite
// keeps it as an admin typed it. All rows share one copy of each known word.
func word(text string) string {
	for _, known := range []string{string(sequence.FallbackSnowflake), string(sequence.FallbackNone), string(sequence.KindSegments)} {
		if text == known {
			return known
		}
	}
	return strings.ToLower(text)
}

// A presence is a number that also tells whether the query had its column.
type presence struct {
	sql.NullInt64
	present bool
}

// Scan implements [sql.Scanner].
func (p *presence) Scan(value any) error {
	p.present = true
	return p.NullInt64.Scan(value)
}

// selectRecords returns the records that a clause such as WHERE picks.
func (s *Store) selectRecords(ctx context.Context, from sqlx.QueryerContext, clause string, args ...any) ([]sequence.Record, error) {
	// Naming had_fallback makes this fail on a table id_alloc that idalloc did not make.
	return s.scanRecords(ctx, from, "SELECT id_alloc.*, had_fallback, "+s.dialect.UpdateTime+" AS idalloc_update_time FROM id_alloc "+clause, args...)
}

// scanRecords returns the rows of a query on id_alloc.
func (s *Store) scanRecords(ctx context.Context, from sqlx.QueryerContext, query string, args ...any) (records []sequence.Record, err error) {
	err = s.eachRecord(ctx, from, func(r scannedRecord) { records = append(records, r.Record) }, query, args...)
	return records, err
}
