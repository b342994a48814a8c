package sqlstore

import (
	"cmp"
	"context"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/sequence"
)

// EachRow runs a query that selects RowColumns, and then one more column for each of the
// targets in extra. It calls visit for each row, with those targets filled in.
func (s *Store) EachRow(ctx context.Context, from sqlx.QueryerContext, extra Args, visit func(sequence.Row), query string, args ...any) error {
	rows, err := from.QueryContext(ctx, s.SQL(query), args...)
	if err != nil {
		return s.Explain(err)
	}
	defer func() { _ = rows.Close() }()
	var r sequence.Row
	var fallback, kind string
	var cycle, hadFallback int64
	targets := append(Args{
		&r.Name, &r.MaxID, &r.Step, &r.MaxStep, &r.IncrementBy, &r.MinValue, &r.MaxValue, &cycle, &fallback, &r.FailoverGap,
		&r.HighWater, &r.Generation, &hadFallback, &kind, &r.ColumnMin, &r.ColumnMax, &r.Cover,
	}, extra...)
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return s.Explain(err)
		}
		r.Cycle, r.HadFallback = cycle != 0, hadFallback != 0
		r.Fallback, r.Kind = sequence.Fallback(word(fallback)), sequence.Kind(word(kind))
		visit(r)
	}
	return s.Explain(rows.Err())
}

// RowValues returns what to write to [RowColumns].
func RowValues(r sequence.Row) Args {
	return Args{
		r.Name, r.MaxID, r.Step, r.MaxStep, r.IncrementBy, r.MinValue, r.MaxValue, r.Cycle, string(r.Fallback), r.FailoverGap,
		r.HighWater, r.Generation, r.SharesIDSpace(), string(cmp.Or(r.Kind, sequence.KindSegments)), r.ColumnMin, r.ColumnMax, r.Cover,
	}
}

// word returns a value of the columns fallback and kind in lower case, since SQLite
// keeps it as an admin typed it. All rows share one copy of each known word.
func word(text string) string {
	for _, known := range []string{string(sequence.FallbackSnowflake53), string(sequence.FallbackSnowflake), string(sequence.FallbackNone), string(sequence.KindSegments)} {
		if text == known {
			return known
		}
	}
	return strings.ToLower(text)
}
