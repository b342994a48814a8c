package memstore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/idalloc/idalloc/internal/sequence"
)

// Fullest returns the n rows that have used most of their range, and leaves out those of series.
func (s *Store) Fullest(_ context.Context, n int) (rows []sequence.Row, err error) {
	s.Edit(func(state *State) { rows, err = slices.Collect(maps.Values(state.Rows)), state.Failure })
	rows = slices.DeleteFunc(rows, func(row sequence.Row) bool { return sequence.IsReserved(row.Name) })
	slices.SortFunc(rows, func(a, b sequence.Row) int {
		return cmp.Or(cmp.Compare(b.Fullness(), a.Fullness()), cmp.Compare(a.Name, b.Name))
	})
	return rows[:min(n, len(rows))], err
}

// LastWritten returns up to n names. The store keeps no times, so they are the first by name.
func (s *Store) LastWritten(ctx context.Context, n int) ([]string, error) {
	names, err := s.Names(ctx, "")
	return names[:min(n, len(names))], err
}

// Rows returns the rows of those names that exist.
func (s *Store) Rows(_ context.Context, names []string) (rows []sequence.Row, err error) {
	s.Edit(func(state *State) {
		for _, name := range names {
			if row, exists := state.Rows[sequence.FoldName(name)]; exists {
				rows = append(rows, row)
			}
		}
		err = state.Failure
	})
	return rows, err
}
