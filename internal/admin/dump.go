package admin

import (
	"cmp"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/idalloc/idalloc/internal/ddl"
	"github.com/idalloc/idalloc/internal/sequence"
)

// An Arrival is a sequence of another system, as it stands there.
type Arrival struct {
	sequence.Record
	// source is where a dump first names it. It is zero for other sources.
	source ddl.Name
	// position is the dump's furthest setval, and defined whether it has a CREATE too.
	position *ddl.SetVal
	defined  bool
	// current says that its CREATE is in the form that Oracle exports, where START WITH is where it stands.
	current bool
}

// ImportOptions apply to the sequences that an import creates.
type ImportOptions struct {
	Fallback      sequence.Fallback
	Step, MaxStep *int64 // in place of the source's cache
	KeepSchema    bool   // names keep their prefix, as in HR.EMP_SEQ
}

func (o ImportOptions) over(change Change) Change {
	if change.Fallback != nil { // ORDER
		return change
	}
	change.Fallback = &o.Fallback
	change.Step, change.MaxStep = cmp.Or(o.Step, change.Step), cmp.Or(o.MaxStep, change.MaxStep)
	return change
}

// ReadDump returns the sequences of a dump. They have been accepted by the
// system that wrote it, so Oracle's refusals do not apply.
func ReadDump(r io.Reader, options ImportOptions) ([]*Arrival, error) {
	d := dumpReader{options: options, byName: map[string]*Arrival{}}
	for statement, err := range ddl.Dump(r) {
		switch statement := statement.(type) {
		case *ddl.Create:
			err = located(d.create(statement), statement.Name, statement.Options)
		case *ddl.Alter:
			err = located(d.alter(statement), statement.Name, statement.Options)
		case *ddl.SetVal:
			err = located(d.setVal(statement), statement.Name, ddl.Options{})
		}
		if err != nil {
			return nil, err
		}
	}
	if len(d.arrivals) == 0 {
		return nil, errors.New("found no CREATE SEQUENCE and no setval: give an export that includes the sequences; for AUTO_INCREMENT columns use `idalloc adopt`")
	}
	return d.arrivals, nil
}

type dumpReader struct {
	options  ImportOptions
	arrivals []*Arrival
	byName   map[string]*Arrival
}

func (d *dumpReader) nameOf(name ddl.Name) string {
	if d.options.KeepSchema {
		return name.String()
	}
	return name.Text
}

// find returns the sequence that a name has meant so far, or nil.
func (d *dumpReader) find(name ddl.Name) (*Arrival, error) {
	found := d.byName[strings.ToLower(d.nameOf(name))]
	if found == nil {
		return nil, nil
	}
	switch first := found.source; {
	case first.Schema != "" && name.Schema != "" && !strings.EqualFold(first.Schema, name.Schema):
		return nil, name.Pos.Errorf("%s would merge with %s at %s: give --keep-schema, or rename one", name, first, first.Pos)
	case !sameSpelling(first, name):
		return nil, name.Pos.Errorf("%s would merge with %s at %s, since letter case is ignored: rename one", name, first, first.Pos)
	}
	return found, nil
}

// sameSpelling allows for an unquoted name, which Oracle raises and PostgreSQL lowers.
func sameSpelling(a, b ddl.Name) bool {
	if b.Quoted {
		a, b = b, a
	}
	return !a.Quoted || a.Text == b.Text || !b.Quoted && (a.Text == strings.ToUpper(b.Text) || a.Text == strings.ToLower(b.Text))
}

func (d *dumpReader) add(name ddl.Name, change Change) (*Arrival, error) {
	record, err := d.options.over(change).NewRecord(d.nameOf(name))
	if err != nil {
		return nil, err
	}
	arrival := &Arrival{Record: record, source: name}
	d.arrivals = append(d.arrivals, arrival)
	d.byName[strings.ToLower(record.Name)] = arrival
	return arrival, nil
}

func (d *dumpReader) create(create *ddl.Create) error {
	if found, err := d.find(create.Name); err != nil {
		return err
	} else if found != nil {
		return create.Name.Pos.Errorf("%s would merge with %s at %s: rename or remove one", create.Name, found.source, found.source.Pos)
	}
	change, err := creationFrom(withoutNominalBounds(create.Options))
	if err != nil {
		return err
	}
	// PostgreSQL and MariaDB let a sequence cycle at the end of int64, which it does not reach.
	end := change.MaxValue
	if change.IncrementBy != nil && *change.IncrementBy < 0 {
		end = change.MinValue
	}
	if end == nil || !end.Valid {
		change.Cycle = nil
	}
	// Oracle exports a sequence that has been reserved to its end with a START WITH beyond that.
	start := change.Start
	spent := start != nil && end != nil && end.Valid && *start != end.Int64 && (*start > end.Int64) == (end == change.MaxValue)
	if spent {
		change.Start = &end.Int64
	}
	arrival, err := d.add(create.Name, change)
	if err != nil {
		return err
	}
	arrival.defined, arrival.current = true, create.Options.Order != nil
	if spent {
		arrival.MaxID, arrival.HighWater = *start, *end
	}
	return nil
}

// withoutNominalBounds drops the numbers that MariaDB and PostgreSQL print for "no bound".
func withoutNominalBounds(o ddl.Options) ddl.Options {
	descending := o.Increment != nil && o.Increment.Value < 0
	if !descending && o.Max != nil && o.Max.Value.Value >= math.MaxInt64-1 {
		o.Max = &ddl.Clause[ddl.Bound]{Pos: o.Max.Pos, Value: ddl.Bound{Kind: ddl.Unbounded}}
	}
	if descending && o.Min != nil && o.Min.Value.Value <= math.MinInt64+1 {
		o.Min = &ddl.Clause[ddl.Bound]{Pos: o.Min.Pos, Value: ddl.Bound{Kind: ddl.Unbounded}}
	}
	return o
}

func (d *dumpReader) alter(alter *ddl.Alter) error {
	arrival, err := d.find(alter.Name)
	if err != nil || arrival == nil && alter.IfExists {
		return err
	}
	if arrival == nil || !arrival.defined {
		return alter.Name.Pos.Errorf("expected CREATE SEQUENCE %s before this ALTER; to change a sequence that is here already, use `idalloc sql`", alter.Name)
	}
	change, err := changeFrom(withoutNominalBounds(alter.Options), arrival.Definition)
	if err == nil {
		arrival.Record, err = d.options.over(change).applyTo(arrival.Record)
	}
	return err
}

func (d *dumpReader) setVal(call *ddl.SetVal) error {
	arrival, err := d.find(call.Name)
	if err == nil && arrival == nil {
		arrival, err = d.add(call.Name, Change{})
	}
	if err != nil || arrival.position != nil && arrival.Passed(call.Value) {
		return err
	}
	arrival.position = call
	arrival.MaxID, arrival.HighWater.Valid = call.Value, false
	if call.Used {
		arrival.Row = arrival.ReservedThrough(call.Value)
	}
	return arrival.Validate()
}
