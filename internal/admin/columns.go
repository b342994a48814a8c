package admin

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"

	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
)

// sources returns the columns that a sequence remembers. A user who may not read
// id_column gets none, and is held to their range in id_alloc all the same.
func (s *session) sources(ctx context.Context, r sequence.Record) ([]columns.Source, error) {
	sources, err := columns.Remembered(ctx, s.db, s.tx.SQL(), r)
	if IsSetupError(err) {
		return nil, nil
	}
	return sources, err
}

// remember adds sources to a sequence's own, or puts them in their place. It
// returns all of them, and the record with their range for the caller to write.
func (s *session) remember(ctx context.Context, r sequence.Record, read []columns.Source, replace bool) (sequence.Record, []columns.Source, error) {
	old, err := s.sources(ctx, r)
	if err != nil {
		return r, nil, err
	}
	sources := columns.Merge(old, read)
	if replace {
		sources = slices.Clone(read)
		for i, source := range sources {
			// The same tables under a new address, or in a copy of the database, are adopted still.
			sources[i].Adopted = slices.ContainsFunc(old, func(o columns.Source) bool { return o.Adopted && o.Table == source.Table && o.Name == source.Name })
		}
		if adopted := adoptedOf(old); isInRoom(columns.Bound(r.Row, old), adopted) && adoptedOf(sources) == nil {
			s.ask(risk{"forget", r.Name}, "The adoption of %s is not finished. Once it is forgotten, nothing keeps %q from the IDs that AUTO_INCREMENT gave out.",
				columns.Name(adopted), r.Name)
		}
	}
	// Rows that a dropped sequence of this name left behind must not come to count.
	if replace && r.ColumnMax.Valid || !r.ColumnMax.Valid && len(sources) > 0 {
		if err := columns.Forget(ctx, s.db, s.tx.SQL(), r.Name); err != nil {
			return r, nil, err
		}
	}
	if r.Row = columns.Bound(r.Row, sources); len(sources) == 0 {
		return r, nil, nil
	}
	return r, sources, columns.Remember(ctx, s.db, s.tx.SQL(), r.Name, sources)
}

func adoptedOf(sources []columns.Source) (adopted []columns.Source) {
	for _, source := range sources {
		if source.Adopted {
			adopted = append(adopted, source)
		}
	}
	return adopted
}

// HasLeftRoom reports whether a sequence has adopted columns, and no longer stays below their counters.
func HasLeftRoom(r sequence.Row, sources []columns.Source) bool {
	adopted := adoptedOf(sources)
	return len(adopted) > 0 && !isInRoom(r, adopted)
}

// isInRoom reports whether a sequence's maximum may be what keeps it below an
// AUTO_INCREMENT. A finished adoption has none, or the end of its columns.
func isInRoom(r sequence.Row, adopted []columns.Source) bool {
	return len(adopted) > 0 && r.MaxValue.Valid && r.MaxValue != r.ColumnMax
}

// keepWithinColumns refuses what a change gives a sequence that its remembered
// columns cannot hold, and returns those. What the change leaves alone may stay.
func (s *session) keepWithinColumns(ctx context.Context, old sequence.Row, r sequence.Record) ([]columns.Source, error) {
	sources, err := s.sources(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := checkChange(old, r.Row, sources); err != nil || len(s.current) == 0 {
		return sources, err
	}
	return sources, checkChange(old, r.Row, s.current)
}

// checkAllOf holds all that is in force on a sequence against its columns.
func checkAllOf(r sequence.Row, sources []columns.Source) error {
	blank := sequence.Row{Definition: sequence.Definition{Fallback: r.Fallback}, MaxID: ^r.MaxID}
	return checkChange(blank, r, sources)
}

func checkChange(old, r sequence.Row, sources []columns.Source) error {
	if len(sources) > 0 {
		r = columns.Bound(r, sources)
	}
	if !r.ColumnMax.Valid {
		return nil
	}
	low, high := r.ColumnMin.Int64, r.ColumnMax.Int64
	misfit := func(column string, number int64, what, otherwise string) error {
		widen := "widen it"
		if old.Name != "" { // otherwise the columns have just been read
			widen += fmt.Sprintf(" and have it read again with `idalloc alter %s%s`", Shell(r.Name), TableFlags("table", misfitOf(sources, number)))
		}
		return refuse(column, "%s and cannot hold %s: %s, or %s", columns.Narrowest(sources, number), what, otherwise, widen)
	}
	beyond := func(n sql.NullInt64) bool { return n.Valid && (n.Int64 < low || n.Int64 > high) }
	lifted := func(old, now sql.NullInt64) bool { return old.Valid && !now.Valid }

	switch fallback, kind := columns.LargestID(r.Fallback), columns.LargestID(r.Kind); {
	case kind > high && r.Kind != old.Kind:
		return misfit("kind", kind, fmt.Sprintf("%s IDs", r.Kind), "give --kind segments")
	case fallback > high && (r.Fallback != old.Fallback || r.FallsBack() && !old.FallsBack()):
		return misfit("fallback", fallback, fmt.Sprintf("%s IDs", r.Fallback), "give --fallback none")
	case r.MaxValue != old.MaxValue && beyond(r.MaxValue):
		return misfit("max_value", r.MaxValue.Int64, fmt.Sprint(r.MaxValue.Int64), fmt.Sprintf("give a --max-value from %d to %d", low, high))
	case r.MinValue != old.MinValue && beyond(r.MinValue):
		return misfit("min_value", r.MinValue.Int64, fmt.Sprint(r.MinValue.Int64), fmt.Sprintf("give a --min-value from %d to %d", low, high))
	case r.IncrementBy > 0 && lifted(old.MaxValue, r.MaxValue) && isNarrow(high):
		return misfit("max_value", math.MaxInt64, "a sequence with no maximum", fmt.Sprintf("give --max-value %d", high))
	case r.IncrementBy < 0 && lifted(old.MinValue, r.MinValue) && isNarrow(low):
		return misfit("min_value", math.MinInt64, "a sequence with no minimum", fmt.Sprintf("give --min-value %d", low))
	case r.MaxID != old.MaxID && beyond(sequence.Int(r.MaxID)):
		return misfit("max_id", r.MaxID, fmt.Sprintf("%d, the next number", r.MaxID), fmt.Sprintf("stay from %d to %d", low, high))
	case r.FailoverGap != old.FailoverGap && r.FailoverGap.Int64 > r.LeftInColumns()/2 && r.IncrementBy > 0 && isNarrow(high) && !r.Cycle:
		return misfit("failover_gap", math.MaxInt64, "the numbers after a failover, which skips up to twice the gap", fmt.Sprintf("give a --failover-gap below %d", r.LeftInColumns()/2))
	}
	return nil
}

// isNarrow reports whether a column's end is one that a sequence could come to.
func isNarrow(end int64) bool { return -sequence.FallbackFloor < end && end < sequence.FallbackFloor }

// notesOnColumns says what else depends on columns that have just been named.
func notesOnColumns(ctx context.Context, given *columns.Selection) ([]string, error) {
	if given == nil {
		return nil, nil
	}
	notes := columns.NotesOnReferrers(given.Referrers)
	users, err := columns.NameCounterUsers(ctx, given.Columns)
	if users != "" {
		notes = append(notes, fmt.Sprintf("warning: %s, which does not take its IDs from the sequence", users))
	}
	return notes, err
}

func misfitOf(sources []columns.Source, number int64) []columns.Source {
	return slices.DeleteFunc(slices.Clone(sources), func(s columns.Source) bool { return s.Min <= number && number <= s.Max })
}

// TableFlags returns the flags that name sources, for a command that is printed to be pasted.
func TableFlags(flag string, sources []columns.Source) string {
	if len(sources) == 0 {
		return " --" + flag + " TABLE.COLUMN"
	}
	// One pattern only: each server that is given must have a match, and the server of id_alloc cannot be named.
	first := sources[0]
	text := fmt.Sprintf(" --%s %s", flag, Shell(first.Column.String()))
	for _, source := range sources {
		if source.Column == first.Column && source.DSN != "" && first.DSN != "" {
			text += " --table-dsn " + Shell(source.DSN)
		}
	}
	return text
}
