package sqlstore

import (
	"context"
	"database/sql"
	"slices"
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

// scanRecords runs a query that selects id_alloc.*, and takes the columns by
// name. So one query serves the tables of every release: a column that is not
// there yet keeps its default, and one that is unknown here is passed over.
func (s *Store) scanRecords(ctx context.Context, from sqlx.QueryerContext, query string, args ...any) ([]scannedRecord, error) {
	rows, err := from.QueryContext(ctx, s.SQL(query), args...)
	if err != nil {
		return nil, s.Explain(err)
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	if err != nil {
		return nil, s.Explain(err)
	}

	var r scannedRecord
	var description sql.NullString
	var cycle, hadFallback int64
	r.Kind = sequence.KindSegments
	byName := map[string]any{
		"biz_tag": &r.Name, "max_id": &r.MaxID, "step": &r.Step, "max_step": &r.MaxStep, "increment_by": &r.IncrementBy,
		"min_value": &r.MinValue, "max_value": &r.MaxValue, "cycle": &cycle, "fallback": &r.Fallback, "failover_gap": &r.FailoverGap,
		"description": &description, "high_water": &r.HighWater, "generation": &r.Generation, "had_fallback": &hadFallback,
		"kind": &r.Kind, "column_min": &r.ColumnMin, "column_max": &r.ColumnMax,
		"idalloc_update_time": &r.UpdateTime, "idalloc_trusted": &r.trusted,
	}
	if !slices.Contains(columns, "column_max") {
		delete(byName, "kind") // then it is a column that came with a fork of Leaf
	}
	targets := make(Args, len(columns))
	for i, column := range columns {
		if targets[i] = byName[strings.ToLower(column)]; targets[i] == nil {
			targets[i] = new(sql.RawBytes)
		}
	}

	var all []scannedRecord
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, s.Explain(err)
		}
		r.Description, r.Cycle, r.HadFallback = description.String, cycle != 0, hadFallback != 0
		// SQLite keeps these words in the letter case that an admin typed.
		r.Fallback, r.Kind = sequence.Fallback(strings.ToLower(string(r.Fallback))), sequence.Kind(strings.ToLower(string(r.Kind)))
		all = append(all, r)
	}
	return all, s.Explain(rows.Err())
}

// selectRecords returns the records that a clause such as WHERE picks.
func (s *Store) selectRecords(ctx context.Context, from sqlx.QueryerContext, clause string, args ...any) ([]sequence.Record, error) {
	// Naming had_fallback makes this fail on a table id_alloc that idalloc did not make.
	found, err := s.scanRecords(ctx, from, "SELECT id_alloc.*, had_fallback, "+s.dialect.UpdateTime+" AS idalloc_update_time FROM id_alloc "+clause, args...)
	var records []sequence.Record
	for _, one := range found {
		records = append(records, one.Record)
	}
	return records, err
}
