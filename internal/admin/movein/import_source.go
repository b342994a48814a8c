package movein

import (
	"cmp"
	"fmt"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/ddl"
	"github.com/idalloc/idalloc/internal/sequence"
)

// ImportOptions apply to the sequences that an import creates.
type ImportOptions struct {
	Fallback      sequence.Fallback
	Step, MaxStep *int64 // in place of the source's cache
	KeepSchema    bool   // names keep their prefix, as in HR.EMP_SEQ
	KeepGoing     bool   // import even the sequences that may start too low
}

func (o ImportOptions) over(change admin.Change) admin.Change {
	if change.Fallback != nil { // ORDER
		return change
	}
	change.Fallback = &o.Fallback
	change.Step, change.MaxStep = cmp.Or(o.Step, change.Step), cmp.Or(o.MaxStep, change.MaxStep)
	return change
}

// A Source is the sequences of another system, ready to be imported.
type Source struct {
	arrivals  []*arrival
	notes     lineNotes // on what the file has that is not applied
	keepGoing bool
}

// An arrival is a sequence of another system, as it stands there.
type arrival struct {
	sequence.Record
	// source is where a dump first names it. It is zero for other sources.
	source ddl.Name

	defined    bool        // the source has its definition, and not just its name
	positioned bool        // the source says where it stands
	position   *ddl.SetVal // the furthest setval
	drawn      bool        // statements of the file have drawn from it
	implicit   bool        // only a column implies it
	doubt      *doubt      // why it may stand further than Record says

	// The rest is for following a dump.
	settled        int      // the order of the last statement that put it at a known place
	dropped        *ddl.Pos // where it was dropped
	unsure         bool     // code has created or dropped it under a condition, so it may be created again
	start          *int64   // its START WITH, to which RESTART goes back
	firstIncrement int64    // the one that it was created with; 0 once it has been moved
}

// lineNotes gathers the places in a file by what there is to say of them.
type lineNotes struct {
	texts  []string
	places map[string]*admin.Tally
}

const (
	// maxPlaces keeps a note readable when a dump has thousands of tables.
	maxPlaces = 100
	// maxLineNotes bounds the notes that quote the file, which may all differ.
	maxLineNotes = 100
)

func (n *lineNotes) add(name string, pos ddl.Pos, text string) {
	if n.places[text] == nil && len(n.texts) >= maxLineNotes {
		text = "not applied, for yet other reasons"
	}
	if n.places[text] == nil {
		if n.places == nil {
			n.places = map[string]*admin.Tally{}
		}
		n.texts, n.places[text] = append(n.texts, text), &admin.Tally{Limit: maxPlaces}
	}
	place := fmt.Sprintf("%.200q at line %d", name, pos.Line)
	if name == "" {
		place = fmt.Sprintf("line %d", pos.Line)
	}
	if places := n.places[text]; !places.Lists(place) {
		places.AddText(place)
	}
}

func (n *lineNotes) appendTo(notes []string) []string {
	for _, text := range n.texts {
		notes = n.places[text].AppendTo(notes, text)
	}
	return notes
}
