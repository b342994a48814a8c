package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Tally lets one note speak of any number of sequences.
type Tally struct {
	// Limit is how many a note lists before it counts the rest; 0 means 3.
	Limit int

	first []string
	count int
}

// Add counts a sequence, if the note applies to it.
func (t *Tally) Add(name string, applies bool) {
	if applies {
		t.AddText(strconv.Quote(name))
	}
}

// AddText counts an entry that is listed as it is written.
func (t *Tally) AddText(text string) {
	if t.count++; t.count <= cmp.Or(t.Limit, 3) {
		t.first = append(t.first, text)
	}
}

// Lists reports whether the note lists an entry already.
func (t *Tally) Lists(text string) bool { return slices.Contains(t.first, text) }

// AppendTo appends the note, unless it applies to nothing.
func (t *Tally) AppendTo(notes []string, text string) []string {
	if t.count == 0 {
		return notes
	}
	names := strings.Join(t.first, ", ")
	if more := t.count - len(t.first); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return append(notes, names+": "+text)
}
