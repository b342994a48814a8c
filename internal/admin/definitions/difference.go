package definitions

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/sequence"
)

// A Difference is one sequence or series that a plan creates or alters.
type Difference struct {
	Action string `json:"action"` // create or alter
	Type   string `json:"type"`   // sequence or series
	Name   string `json:"name"`
	// Start is the first number of a new sequence.
	Start *int64 `json:"start,omitempty,string"`
	// Example is today's first number of a new series, and Resets says when it starts again.
	Example string        `json:"example,omitempty"`
	Resets  string        `json:"-"`
	Fields  []FieldChange `json:"fields,omitempty"`
}

// A FieldChange is a field that an alter changes.
type FieldChange struct {
	Key string `json:"key"`
	Old string `json:"old"`
	New string `json:"new"`
}

// Differences returns a plan in the file's own words.
func Differences(plan *admin.Plan) []Difference {
	all := []Difference{}
	for _, drift := range plan.Sequences {
		d := difference("sequence", drift, sequenceEntry)
		if drift.Old == nil && drift.New.Kind == sequence.KindSegments {
			d.Start = &drift.New.MaxID
		}
		all = append(all, d)
	}
	for _, drift := range plan.Series {
		d := difference("series", drift, seriesEntry)
		if example, err := drift.New.Example(time.Now(), 1); err == nil && drift.Old == nil {
			d.Example, d.Resets = example, drift.New.DescribeReset()
		}
		all = append(all, d)
	}
	return all
}

func difference[T any](kind string, drift admin.Drift[T], entryOf func(T) Entry) Difference {
	wanted := entryOf(drift.New)
	if drift.Old == nil {
		return Difference{Action: "create", Type: kind, Name: wanted.Name}
	}
	d := Difference{Action: "alter", Type: kind, Name: wanted.Name}
	for i, old := range entryOf(*drift.Old).Fields {
		if field := wanted.Fields[i]; field.Value != old.Value {
			d.Fields = append(d.Fields, FieldChange{field.Key, old.Value, field.Value})
		}
	}
	return d
}

// String returns one line, such as: alter sequence "orders": step 1000 -> 5000.
func (d Difference) String() string {
	line := fmt.Sprintf("%s %s %q", d.Action, d.Type, d.Name)
	if d.Start != nil {
		return fmt.Sprintf("%s, starting at %d", line, *d.Start)
	}
	if d.Example != "" {
		return fmt.Sprintf("%s: numbers such as %s, %s", line, d.Example, d.Resets)
	}
	var changes []string
	for _, field := range d.Fields {
		if field.Key == "description" {
			field.Old, field.New = strconv.Quote(field.Old), strconv.Quote(field.New)
		}
		changes = append(changes, fmt.Sprintf("%s %s -> %s", field.Key, field.Old, field.New))
	}
	if len(changes) > 0 {
		line += ": " + strings.Join(changes, ", ")
	}
	return line
}
