package movein

import (
	"cmp"
	"database/sql"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/ddl"
	"github.com/idalloc/idalloc/internal/sequence"
)

// ReadDump returns the sequences of a dump, as they would stand had it been run. They
// have been accepted by the system that wrote it, so Oracle's refusals do not apply.
func ReadDump(r io.Reader, options ImportOptions) (*Source, error) {
	d := dumpReader{options: options, index: newNameIndex(), uncommitted: map[*arrival]arrival{}}
	for statement, err := range ddl.Dump(r) {
		if err == nil {
			err = d.apply(statement, true)
		}
		if err != nil {
			return nil, err
		}
	}
	return d.source()
}

type dumpReader struct {
	options  ImportOptions
	arrivals []*arrival // in the order of their first mention
	index    nameIndex
	notes    lineNotes

	applied int // counts statements, to tell which of two came first
	// anyDoubt is the latest statement that may have moved any sequence.
	anyDoubt *doubt
	// uncommitted has the sequences as they stood before they were restarted or dropped since the last COMMIT.
	uncommitted map[*arrival]arrival
}

// A doubt is a statement that moves a sequence by an amount that the file does not tell.
type doubt struct {
	pos   ddl.Pos
	why   string
	order int
}

// apply follows one statement. One that is not certain to run can move a sequence on, but never back.
func (d *dumpReader) apply(statement ddl.Statement, certain bool) error {
	d.applied++
	switch s := statement.(type) {
	case *ddl.Maybe:
		return d.apply(s.Statement, false)
	case *ddl.Create:
		return admin.Located(d.create(s, certain), s.Name, s.Options)
	case *ddl.Alter:
		return admin.Located(d.alter(s, certain), s.Name, s.Options)
	case *ddl.SetVal:
		return admin.Located(d.setVal(s, certain && !s.OnlyForward), s.Name, ddl.Options{})
	case *ddl.Draw:
		return admin.Located(d.draw(s), s.Name, ddl.Options{})
	case *ddl.Drop:
		return d.drop(s, certain)
	case *ddl.Rename:
		d.index.rename(s.Name, s.To)
	case *ddl.EndTransaction:
		return d.endTransaction(s.Rollback)
	case *ddl.Unreadable:
		return d.doubt(s.Name, s.Why)
	case *ddl.Skipped:
		d.notes.add(s.Name.Text, s.Name.Pos, s.Why)
	}
	return nil
}

// mentioned returns the sequence that a name means. If the file has not defined it, it may be here already.
func (d *dumpReader) mentioned(name ddl.Name) (*arrival, error) {
	if found, err := d.index.find(name); found != nil || err != nil {
		return found, err
	}
	record, err := d.options.over(admin.Change{}).NewRecord(name.Text)
	if err != nil {
		return nil, err
	}
	return d.add(&arrival{Record: record, source: name})
}

func (d *dumpReader) add(a *arrival) (*arrival, error) {
	if len(d.arrivals) == ddl.MaxStatements {
		return nil, fmt.Errorf("a dump holds at most %d sequences; split it", ddl.MaxStatements)
	}
	d.arrivals = append(d.arrivals, a)
	d.index.add(a)
	return a, nil
}

func (d *dumpReader) create(create *ddl.Create, certain bool) error {
	old, err := d.index.findDefined(create.Name)
	if err != nil {
		return err
	}
	standing := old != nil && old.defined && !old.implicit && old.dropped == nil
	switch {
	case standing && create.IfNotExists:
		return nil
	case standing && certain && !create.OrReplace && !create.Implicit && !old.unsure:
		return create.Name.Pos.Errorf("%s would merge with %s at %s: rename or remove one", create.Name, old.source, old.source.Pos)
	}
	fresh, err := d.define(create)
	if err != nil {
		return err
	}
	fresh.unsure, fresh.settled = !certain, d.applied
	switch {
	case old == nil:
		_, err = d.add(fresh)
		return err
	case old.dropped != nil:
		*old = *fresh
		return nil
	case standing && create.Implicit:
		// DBeaver writes both the sequence and the serial column that implies it.
		if create.Options.Start == nil && create.Options.Restart == nil {
			return nil
		}
		return old.catchUp(fresh)
	}
	// Either of the two may be the one that counts, so the sequence goes on beyond both.
	if old.doubt != nil || !certain || create.Implicit {
		fresh.doubt, fresh.settled = old.doubt, old.settled
	}
	if fresh.source = old.source; old.positioned || old.drawn || standing {
		err = fresh.catchUp(old)
	}
	*old = *fresh
	return err
}

// define returns the sequence that a CREATE describes.
func (d *dumpReader) define(create *ddl.Create) (*arrival, error) {
	o := withoutNominalBounds(create.Options)
	change, err := admin.CreationFrom(o)
	if err != nil {
		return nil, err
	}
	// PostgreSQL and MariaDB let a sequence cycle at the end of int64, which it does not reach.
	end := change.MaxValue
	if change.IncrementBy != nil && *change.IncrementBy < 0 {
		end = change.MinValue
	}
	bounded := end != nil && end.Valid
	if !bounded {
		change.Cycle = nil
	}
	// Oracle exports a sequence that has been reserved to its end with a START WITH beyond that.
	start := change.Start
	spent := start != nil && bounded && *start != end.Int64 && (*start > end.Int64) == (end == change.MaxValue)
	if spent {
		change.Start = &end.Int64
	}
	record, err := d.options.over(change).NewRecord(create.Name.Text)
	if err != nil {
		return nil, err
	}
	if o.Cache == nil && d.options.Step == nil && d.options.MaxStep == nil {
		record = admin.WithFittingCache(record)
	}
	a := &arrival{
		Record: record, source: create.Name, defined: true, implicit: create.Implicit,
		positioned: create.Current || o.Restart != nil || o.Exhausted, start: o.Start.Given(), firstIncrement: record.IncrementBy,
	}
	if spent {
		a.MaxID, a.HighWater = *start, *end
	} else if rules := a.Rules(); o.Exhausted && a.IncrementBy > 0 {
		a.Row = a.ReservedThrough(rules.Max)
	} else if o.Exhausted {
		a.Row = a.ReservedThrough(rules.Min)
	}
	return a, a.Validate()
}

// catchUp moves a sequence on to where another definition of it stands, if that is further.
func (a *arrival) catchUp(other *arrival) (err error) {
	a.positioned, a.drawn = a.positioned || other.positioned, a.drawn || other.drawn
	switch {
	case !other.defined:
		a.advanceTo(other.position.Value, other.position.Used)
	case (a.IncrementBy < 0) != (other.IncrementBy < 0):
		return fmt.Errorf("%s is defined twice, and counts both ways: remove one", a.source)
	default:
		a.advanceTo(other.MaxID, other.Counter().Spent)
	}
	return a.Validate()
}

// advanceTo moves the counter to a number, or past it if it is used, unless it is there already.
func (a *arrival) advanceTo(value int64, used bool) {
	if !a.Passed(value) && (used || value != a.MaxID) {
		a.moveTo(value, used)
	}
}

func (a *arrival) moveTo(value int64, used bool) {
	a.position = &ddl.SetVal{Value: value, Used: used}
	a.MaxID, a.HighWater.Valid, a.firstIncrement = value, false, 0
	if used {
		a.Row = a.ReservedThrough(value)
	}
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

func (d *dumpReader) alter(alter *ddl.Alter, certain bool) error {
	a, err := d.mentioned(alter.Name)
	if err != nil {
		return err
	}
	o := withoutNominalBounds(alter.Options)
	if !a.defined {
		return d.alterUndefined(a, alter, certain)
	}
	change, err := admin.ChangeFrom(o, a.Definition)
	if err != nil {
		return err
	}
	// A bare RESTART goes to the START value, but in Oracle, where it goes to the bound and so no further.
	a.start = cmp.Or(o.Start.Given(), a.start)
	change.Start = cmp.Or(change.Start, a.start)
	if o.Max == nil && o.Type != nil && a.IncrementBy > 0 && a.MaxValue.Valid && !slices.Contains(typeEnds, a.MaxValue.Int64) {
		change.MaxValue = nil // a bound of its own outlasts a change of type
	} else if o.Max == nil && o.Type != nil && a.IncrementBy > 0 && change.MaxValue == nil {
		change.MaxValue = &sql.NullInt64{}
	}
	old := *a
	if change.Restart {
		d.mayRollBack(a)
	}
	if a.Record, err = d.options.over(change).ApplyTo(a.Record); err != nil || !change.Restart {
		return err
	}
	a.position, a.firstIncrement = nil, 0
	a.positioned = o.Restart.Value != nil || o.Start != nil || a.positioned && !certain
	if !certain {
		return a.catchUp(&old)
	}
	a.doubt, a.settled, a.drawn = nil, d.applied, false
	return nil
}

// typeEnds are the bounds that AS smallint and AS integer give.
var typeEnds = []int64{math.MaxInt16, math.MaxInt32}

// alterUndefined takes the position from an ALTER of a sequence that the file has not defined, as in ora2pg's export of data.
func (d *dumpReader) alterUndefined(a *arrival, alter *ddl.Alter, certain bool) error {
	o := alter.Options
	var restart *int64
	if o.Restart != nil {
		restart = cmp.Or(o.Restart.Value, o.Start.Given())
	}
	if restart == nil && !alter.IfExists && certain {
		return alter.Name.Pos.Errorf("expected CREATE SEQUENCE %s before this ALTER; to change a sequence that is here already, use `idalloc sql`", alter.Name)
	}
	if restart == nil || o.Increment != nil || o.Min != nil || o.Max != nil || o.Cycle != nil || o.Type != nil {
		d.notes.add(alter.Name.Text, alter.Name.Pos, "the file has no CREATE for it, so its definition is not changed; for that, use `idalloc sql`")
	}
	if restart == nil {
		return nil
	}
	return d.setVal(&ddl.SetVal{Name: alter.Name, Value: *restart}, certain)
}

// setVal takes the first position that a file gives, even one before the start. Of several, it takes the furthest.
func (d *dumpReader) setVal(call *ddl.SetVal, certain bool) error {
	a, err := d.mentioned(call.Name)
	if err != nil {
		return err
	}
	if a.position == nil && (certain || !a.defined) {
		a.moveTo(call.Value, call.Used)
	} else {
		a.advanceTo(call.Value, call.Used)
	}
	if a.positioned = true; certain {
		a.doubt, a.settled = nil, d.applied
	}
	return a.Validate()
}

func (d *dumpReader) draw(draw *ddl.Draw) error {
	a, err := d.mentioned(draw.Name)
	if err != nil {
		return err
	}
	if !a.defined {
		return d.doubt(draw.Name, "numbers are drawn, and the file has no CREATE that tells their increment")
	}
	// Oracle counts an unused sequence from one old increment before its start, so a larger increment skips numbers.
	if draw.Pseudocolumn && !a.HighWater.Valid && a.firstIncrement > 0 && a.IncrementBy > a.firstIncrement && a.MaxID > math.MinInt64+a.firstIncrement {
		a.Row = a.ReservedThrough(a.MaxID - a.firstIncrement)
	}
	a.drawn = true
	for left := draw.Count; left > 0; {
		taken, after := a.Take(left)
		if taken.Count == 0 {
			break
		}
		if left -= taken.Count; a.Cycle && taken.First == admin.Origin(a.Definition) {
			left %= taken.Count // whole cycles change nothing
		}
		a.Row = after
	}
	return a.Validate()
}

func (d *dumpReader) drop(drop *ddl.Drop, certain bool) error {
	for _, name := range drop.Names {
		switch a, err := d.index.findDefined(name); {
		case err != nil, a == nil: // another sequence, whose name only looks alike
		case certain:
			d.mayRollBack(a)
			a.dropped = &name.Pos
		default:
			a.unsure = true
		}
	}
	return nil
}

func (d *dumpReader) doubt(name ddl.Name, why string) error {
	found := &doubt{name.Pos, why, d.applied}
	if name.Text == "" || sequence.ValidateName(name.Text) != nil {
		d.anyDoubt = found
		d.notes.add("", name.Pos, "not applied: "+why)
		return nil
	}
	a, err := d.mentioned(name)
	if err == nil {
		a.doubt = cmp.Or(a.doubt, found)
	}
	return admin.Located(err, name, ddl.Options{})
}

// source returns what the file leaves standing.
func (d *dumpReader) source() (*Source, error) {
	source := &Source{keepGoing: d.options.KeepGoing}
	for _, a := range d.arrivals {
		if a.dropped != nil {
			d.notes.add(a.source.Text, *a.dropped, "dropped, so not imported")
			continue
		}
		if a.doubt == nil && d.anyDoubt != nil && d.anyDoubt.order > a.settled {
			a.doubt = d.anyDoubt
		}
		if a.defined || a.positioned || a.doubt != nil {
			source.arrivals = append(source.arrivals, a)
		}
	}
	source.notes = d.notes
	return source, giveNames(source.arrivals, d.options.KeepSchema)
}
