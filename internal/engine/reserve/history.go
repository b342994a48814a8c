package reserve

import (
	"database/sql"
	"slices"

	"github.com/idalloc/idalloc/internal/sequence"
)

// generationsKept bounds a history, since a sequence that cycles has a generation for each lap.
const generationsKept = 16

// A history has the last number that a process reserved in each generation of a
// sequence that it has seen, oldest first. It is never changed in place.
//
// A new generation is an admin's doing and may start anywhere. An old one comes back only
// when the database has gone back, which has then also lost the generations after it.
type history []generation

type generation struct {
	token      int64
	descending bool
	last       sql.NullInt64
}

func generationOf(row sequence.Row, last sql.NullInt64) generation {
	return generation{row.Generation, row.IncrementBy < 0, last}
}

func (g generation) is(other generation) bool {
	return g.token == other.token && g.descending == other.descending
}

// further returns g with the last number of whichever has come further.
func (g generation) further(other generation) generation {
	if other.last.Valid && other.descending == g.descending && (!g.last.Valid || other.last.Int64 < g.last.Int64 == g.descending) {
		g.last = other.last
	}
	return g
}

// with returns the history that also knows of g.
func (h history) with(g generation) history {
	i := slices.IndexFunc(h, g.is)
	if i < 0 {
		return append(slices.Clone(h[max(0, len(h)-generationsKept+1):]), g)
	}
	if g = h[i].further(g); g != h[i] {
		h = slices.Clone(h)
		h[i] = g
	}
	return h
}

// lastReserved returns the number that a row's counter must be beyond, unless the row has been rewound.
func (h history) lastReserved(row sequence.Row) sql.NullInt64 {
	own := generationOf(row, sql.NullInt64{})
	if i := slices.IndexFunc(h, own.is); i >= 0 && !row.Cycle {
		for _, g := range h[i:] {
			own = own.further(g)
		}
	}
	return own.last
}
