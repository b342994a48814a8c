// Package adopt hands the AUTO_INCREMENT of one table or many shards over to a
// sequence while their writers run, and back again.
//
// A sequence above the counters would not do: each of its IDs that is inserted
// pulls a counter up to its next ones. So the counters are raised, and the
// sequence gets the numbers that they jumped over, which are called its room:
//
//	1 … 4,999 │ 5,000 … 10,004,999 │ 10,005,000 …
//	old rows  │ the room           │ writers still on AUTO_INCREMENT
//
// One rule keeps IDs unique at every step, also if a run is cut short: while a
// table counts, its counter is above all that the sequence may hand out.
//
// An adoption at once goes through the same stages with an empty room: no counter
// is raised, and the sequence has no number to hand out until all of them are ended.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// A Job is what one command asks of any number of adoptions.
type Job struct {
	DB      *admindb.DB
	Servers *columns.Servers
	// Room is how many numbers to set aside. 0 chooses by the tables' size.
	Room int64
	// AtOnce is for writers that are stopped. It makes Finish start an adoption too, and Undo leave the sequence no room.
	AtOnce bool
	// IgnoredTables are the names of tables that LoadAll leaves alone, in any database. A * matches any text.
	IgnoredTables []string
	// Fallback, if set, is what a sequence serves in an outage once it is finished.
	Fallback *sequence.Fallback
	// Watch is how long to look for old writers.
	Watch  time.Duration
	DryRun bool
	// Confirm is asked before finishing and undoing, in a dry run too.
	Confirm admin.Confirm
	// Migrate creates idalloc's tables if they are missing.
	Migrate func() error

	// owners has the sources of each adopted sequence, once they are needed.
	owners []owner
}

// A Stage is how far an adoption has come.
//
//	NotAdopted ─ Start ─▶ SideBySide ─ Finish ─▶ Finished
//	                           ▲──────── Undo ──────┘
//	NotAdopted ─────────── Finish, AtOnce ──────▶ Finished
//
// A Start or Undo that is cut short leaves Interrupted, and a Finish leaves
// PartlyFinished. Each can be run again. Overlapping comes only from outside.
type Stage string

// The stages.
const (
	NotAdopted Stage = "not adopted"
	// Interrupted has some counters raised.
	Interrupted Stage = "interrupted"
	// SideBySide has the sequence in its room, below every counter.
	SideBySide Stage = "side by side"
	// PartlyFinished has it there still, and some counters ended.
	PartlyFinished Stage = "partly finished"
	// Finished has no table that counts, and the sequence beyond the old writers' IDs.
	Finished Stage = "finished"
	// Overlapping has a counter among the sequence's numbers: a shard is new, the sequence has left its room, or a finished table counts again.
	Overlapping Stage = "overlapping"
)

// An Adoption is a sequence and the tables that it takes over.
type Adoption struct {
	// Record is the sequence, or what it would be if it does not exist yet.
	Record  sequence.Record
	Sources []columns.Source
	Tables  []*Table
	// Referrers are the columns that store the tables' IDs.
	Referrers []columns.Referrer
	// Action and Notes say what the job did to it, and Problem why it did not go through.
	Action  admin.Action
	Notes   []string
	Problem error
	// Statements are the ALTERs that end or restore the counters, in a dry run.
	Statements []string

	exists bool
	site   store.Site
	// earlier are the sources that it had adopted before this job, and others those that it only remembers.
	earlier, others []columns.Source
	// journaled says that id_adoption has rows for it. It has none after `alter --forget-columns` has named its tables anew.
	journaled bool
	// overlapsBuffers says that a table which joins has IDs that processes may have buffered.
	overlapsBuffers bool
	// startsAtOnce says that Finish is to start the adoption too.
	startsAtOnce bool
	// watched is how long its counters were watched.
	watched time.Duration
}

// A Table is one AUTO_INCREMENT column, or one that was.
type Table struct {
	columns.Column
	// Counter is the next ID of its AUTO_INCREMENT, or 0 if that is ended.
	Counter int64
	// Moved says that the counter rose while it was watched.
	Moved bool

	// movedSince is the Unix second of the look before, if the counter has risen since.
	movedSince int64
	entry      entry
	// known says that the table was adopted before, so that a counter above the room has jumped over it.
	known bool
	// copy is planned for a table whose statement copies it.
	copy *tableCopy
	// statement is the ALTER that is planned for it.
	statement string
	// takesZero says that an insert with the ID 0 cannot be made to fail.
	takesZero bool
}

// Load reads where a sequence and its tables stand: those that it has adopted, and the given ones.
func (j *Job) Load(ctx context.Context, name string, given columns.Selection) (*Adoption, error) {
	a := &Adoption{Action: admin.Unchanged}
	var err error
	switch a.Record, err = j.DB.Record(ctx, name); {
	case err == nil:
		a.exists = true
	case errors.Is(err, store.ErrNotFound), mysqlerr.Is(err, mysqlerr.UnknownTable):
		if a.Record, err = (admin.Change{Fallback: new(sequence.FallbackNone)}).NewRecord(name); err != nil {
			return nil, err
		}
	default:
		return nil, err
	}
	if a.site, err = j.DB.Site(ctx); err != nil && !mysqlerr.Is(err, mysqlerr.UnknownTable) {
		return nil, err
	}
	if a.site.Further() {
		return nil, errors.New("adopt tables on the first site: `idalloc export` and `idalloc apply` bring the sequence here once its adoption is finished")
	}
	if a.Record.IncrementBy != 1 || a.Record.Cycle {
		return nil, fmt.Errorf("%q exists and does not count up by 1: choose another name", a.Record.Name)
	}
	if a.earlier, a.others, err = j.sourcesOf(ctx, a.Record); err != nil {
		return nil, err
	}
	var all columns.Selection
	for _, source := range a.earlier {
		selection, err := j.Servers.Reread(ctx, source)
		if errors.Is(err, columns.ErrGone) {
			err = fmt.Errorf("%w: if the tables have moved, name them anew with `idalloc alter %s --forget-columns --table`", err, admin.Shell(name))
		}
		if err != nil {
			return nil, err
		}
		// A shard that this user cannot see would keep its AUTO_INCREMENT, and repeat the sequence's IDs.
		if len(selection.Columns) < source.Tables {
			return nil, fmt.Errorf("%s matched %d tables, and now only %d: check this user's rights; if the others were dropped, run `idalloc alter %s --table %s`",
				source, source.Tables, len(selection.Columns), admin.Shell(name), admin.Shell(source.Column.String()))
		}
		all.Add(selection)
	}
	remembered := len(all.Columns)
	given.Sources = slices.Clone(given.Sources)
	for i := range given.Sources {
		given.Sources[i].Adopted = true
	}
	all.Add(given)

	entries, err := readJournal(ctx, j.DB, a.Record)
	if err != nil {
		return nil, err
	}
	a.Sources, a.Referrers, a.journaled = all.Sources, all.Referrers, len(entries) > 0
	for i, column := range all.Columns {
		entry, listed := entries[tableKey(column)]
		a.Tables = append(a.Tables, &Table{Column: column, entry: entry, known: listed || !a.journaled && i < remembered})
	}
	switch {
	case len(a.Tables) > 0:
	case a.journaled && !a.exists:
		return nil, fmt.Errorf("the adoption of %q was interrupted: run that command again, with its --table", name)
	case !a.exists:
		return nil, store.NotFound(name)
	default:
		return nil, fmt.Errorf("%q has adopted no column: name it with --table", a.Record.Name)
	}
	err = j.each(ctx, "reading", a.Tables, func(ctx context.Context, t *Table) (err error) {
		t.Counter, err = t.Column.Counter(ctx)
		return err
	})
	a.overlapsBuffers = a.inRoom() && a.has(func(t *Table) bool {
		return (!t.known || t.pending()) && t.Counter > a.Record.MinValue.Int64
	})
	if err == nil && !a.exists {
		err = j.passDropped(ctx, a)
	}
	return a, err
}

// passDropped moves a sequence that is yet to be made beyond a dropped one of its name. The tables'
// rows do not tell how far that came: its IDs may be in other tables, or in a process's buffer.
func (j *Job) passDropped(ctx context.Context, a *Adoption) error {
	name := a.Record.Name
	dropped, err := j.DB.Record(ctx, sequence.DroppedName(name))
	if errors.Is(err, store.ErrNotFound) || mysqlerr.Is(err, mysqlerr.UnknownTable) {
		return nil
	} else if err != nil {
		return err
	}
	var start store.Start
	if a.Record.Row, start, err = (store.Past{Dropped: &dropped.Row}).Start(a.Record.Row, a.site, 0); err != nil {
		return err
	}
	if start.First > a.capacity() {
		return fmt.Errorf("a dropped sequence %q had come to %d, and %s: choose another name or, if none of its IDs is in use, run `idalloc drop %s --forget`",
			name, dropped.MaxID, a.narrowest(), admin.Shell(name))
	}
	if start.First > 0 && !a.has(func(t *Table) bool { return t.Counter >= start.First }) {
		a.note("It starts past %s.", start.Reason)
	}
	return nil
}

func (j *Job) sourcesOf(ctx context.Context, r sequence.Record) (adopted, others []columns.Source, err error) {
	sources, err := columns.Remembered(ctx, j.DB, j.DB.DB(), r)
	for _, source := range sources {
		if source.Adopted {
			adopted = append(adopted, source)
		} else {
			others = append(others, source)
		}
	}
	return adopted, others, err
}

func columnsOf(tables []*Table) []columns.Column {
	all := make([]columns.Column, len(tables))
	for i, t := range tables {
		all[i] = t.Column
	}
	return all
}

func (j *Job) each(ctx context.Context, task string, tables []*Table, work func(context.Context, *Table) error) error {
	return j.Servers.Each(ctx, task, columnsOf(tables), func(ctx context.Context, i int) error { return work(ctx, tables[i]) })
}

// edit is each for work that alters the tables.
func (j *Job) edit(ctx context.Context, task string, tables []*Table, work func(context.Context, editor, *Table) error) error {
	return j.Servers.OnEachServer(ctx, task, columnsOf(tables), func(ctx context.Context, server *columns.Server, positions []int, done func()) error {
		return withEditor(ctx, server, func(editor editor) error {
			for _, i := range positions {
				if err := work(ctx, editor, tables[i]); err != nil {
					return fmt.Errorf("%s: %w", tables[i], err)
				}
				done()
			}
			return nil
		})
	})
}

// where returns the tables that pass a test.
func (a *Adoption) where(test func(*Table) bool) (tables []*Table) {
	for _, t := range a.Tables {
		if test(t) {
			tables = append(tables, t)
		}
	}
	return tables
}

func (a *Adoption) has(test func(*Table) bool) bool { return slices.ContainsFunc(a.Tables, test) }

func (t *Table) counts() bool  { return t.Counter > 0 }
func (t *Table) stopped() bool { return t.Counter == 0 }
func (t *Table) pending() bool { return t.entry.Pending }

// allSources returns the adopted sources as they are now, and the others as they are remembered.
func (a *Adoption) allSources() []columns.Source { return columns.Merge(a.others, a.Sources) }

// capacity returns the highest ID that all the sequence's columns hold.
func (a *Adoption) capacity() int64 {
	return columns.Bound(a.Record.Row, a.allSources()).ColumnMax.Int64
}

// narrowest says which column sets the capacity, as in "orders.id is int".
func (a *Adoption) narrowest() string {
	if a.capacity() == math.MaxInt64 {
		return a.Columns() + " ends at 2^63"
	}
	return columns.Narrowest(a.allSources(), a.capacity()+1)
}

// inRoom reports whether the sequence's maximum is the end of a room, and not a bound of its own.
func (a *Adoption) inRoom() bool {
	r := a.Record
	if !r.MaxValue.Valid {
		return false
	}
	return a.has(func(t *Table) bool { return t.entry.RoomEnd == r.MaxValue.Int64 || t.Counter > r.MaxValue.Int64 }) ||
		!a.journaled && len(a.earlier) > 0 && r.MinValue.Valid && r.MaxValue.Int64 < a.capacity()
}

// HasEmptyRoom reports whether the sequence hands out nothing because a step at once has left it no room.
func (a *Adoption) HasEmptyRoom() bool {
	return a.inRoom() && !a.Record.MinValue.Valid && a.Record.Left() == 0
}

// Stage returns how far the adoption has come.
func (a *Adoption) Stage() Stage {
	inRoom := a.inRoom()
	switch {
	case a.has((*Table).pending):
		return Interrupted
	case len(a.earlier) == 0:
		return NotAdopted
	case a.has(func(t *Table) bool { return t.counts() && (!inRoom || t.Counter <= a.Record.MaxValue.Int64) }):
		return Overlapping
	case !inRoom:
		return Finished
	case a.has((*Table).stopped):
		return PartlyFinished
	}
	return SideBySide
}

// AutoIncrement returns the lowest of the tables' counters, or 0 if none has one.
func (a *Adoption) AutoIncrement() (lowest int64) {
	for _, t := range a.where((*Table).counts) {
		if lowest == 0 || t.Counter < lowest {
			lowest = t.Counter
		}
	}
	return lowest
}

// Columns names the tables for people.
func (a *Adoption) Columns() string {
	if len(a.Tables) > 1 {
		return fmt.Sprintf("%s (%d tables)", columns.Name(a.Sources), len(a.Tables))
	}
	return columns.Name(a.Sources)
}

// listStatements copies the tables' planned statements, for a dry run to print.
func (a *Adoption) listStatements() {
	for _, t := range a.where(func(t *Table) bool { return t.statement != "" }) {
		statement := t.statement + ";"
		if t.copy != nil {
			statement = fmt.Sprintf("%s, time_zone = '%s'; %s", modifySession, t.copy.zone, statement)
		}
		if t.Server.Address != "" {
			statement += " -- on " + t.Server.Address
		}
		a.Statements = append(a.Statements, statement)
	}
}

func (a *Adoption) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}
