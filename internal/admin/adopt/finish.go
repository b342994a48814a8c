package adopt

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Finish ends the tables' counters, and then moves the sequence beyond the old writers' IDs. In that order a
// forgotten writer fails, where it would otherwise take one of the sequence's numbers. An adoption that fails
// gets a Problem. An old writer at work stops them all, since it is likely to write to the other tables too.
func (j *Job) Finish(ctx context.Context, all []*Adoption) error {
	work, err := keepIf(ctx, all, func(a *Adoption) error { return j.checkFinish(ctx, a) })
	if err != nil {
		return err
	}
	work = slices.DeleteFunc(work, func(a *Adoption) bool {
		return a.Stage() == Finished && (j.Fallback == nil || *j.Fallback == a.Record.Fallback)
	})
	if err := j.refuseOldWriters(ctx, work); err != nil {
		return err
	}
	var risks risks
	if work, err = keepIf(ctx, work, func(a *Adoption) error { return risks.ofFinishing(ctx, j, a, len(work) == 1) }); err != nil {
		return err
	}
	if err := j.confirm(work, &risks); err != nil {
		return err
	}
	if !j.DryRun && slices.ContainsFunc(work, func(a *Adoption) bool { return !a.exists }) {
		if err := j.Migrate(); err != nil {
			return err
		}
	}
	return j.stepThrough(ctx, "finishing", work, func(a *Adoption) error { return j.finish(ctx, a) })
}

func (j *Job) checkFinish(ctx context.Context, a *Adoption) (err error) {
	switch {
	case j.AtOnce && len(a.earlier) == 0:
		var inUse bool
		inUse, err = j.checkStart(ctx, a)
		a.startsAtOnce = !inUse
	case !a.exists:
		err = fmt.Errorf("%w; adopt it first, without --finish, or give --at-once", store.NotFound(a.Record.Name))
	default:
		err = j.checkNewTables(ctx, a)
	}
	if err != nil {
		return err
	}
	return j.checkEnding(ctx, a)
}

var errStillWriting = errors.New("an old writer still leaves the ID to AUTO_INCREMENT, and would fail")

func (j *Job) refuseOldWriters(ctx context.Context, work []*Adoption) error {
	remedy := "move it to the sequence first; `idalloc adopt --status` shows when none is left"
	if j.AtOnce {
		if remedy = "stop the application first, or give --watch 0 to cut it off"; j.Watch == 0 {
			return nil
		}
	}
	if err := j.Observe(ctx, work); err != nil {
		return err
	}
	for _, a := range work {
		if moved := a.where(func(t *Table) bool { return t.Moved }); len(moved) > 0 {
			return fmt.Errorf("%s: %w: %s", moved[0], errStillWriting, remedy)
		}
	}
	return nil
}

// ofFinishing plans a finish. Only where it is alone does a risk give its numbers: for many, each would be a line of its own.
func (r *risks) ofFinishing(ctx context.Context, j *Job, a *Adoption, alone bool) error {
	next, _, err := j.measure(ctx, a)
	if err != nil {
		return err
	}
	before, name := a.Record, a.Record.Name
	if a.startsAtOnce {
		before = j.startAtOnce(before, next)
		if _, err := j.checkedRoom(a, before.MaxID); err != nil {
			return err
		}
	}
	planned, err := j.leaveRoom(a, before, a.startsAtOnce || a.inRoom(), next)
	if err != nil {
		return err
	}
	if err := j.edit(ctx, "reading", a.where((*Table).counts), planEnding); err != nil {
		return err
	}
	if j.DryRun {
		a.listStatements()
	}

	if planned.FallsBack() && !before.FallsBack() {
		r.first.Add(name, "With the fallback on, there is no safe rolling way back: once a row has a fallback ID, "+
			"AUTO_INCREMENT would go on among such IDs for good. --fallback none keeps the way back open.")
	}
	r.ofCopying(a)
	if a.has(func(t *Table) bool { return t.takesZero }) {
		r.first.Add(name, "A row has the ID 0, so MariaDB cannot be made to refuse that ID: a forgotten writer's upsert with it would change that row.")
	}
	if a.Stage() == Finished {
		if !planned.FallsBack() {
			r.second.Add(name, "It then has no fallback in force.")
		}
		return nil
	}
	r.second.Add(name, "A writer that gives no ID, or 0, then fails. To go back, run --undo before any old writer is deployed.")
	if alone && planned.MaxID != before.MaxID {
		r.second.Add(name, fmt.Sprintf("Finishing moves it from %d to %d for good (old writers: %s).", before.MaxID, planned.MaxID, a.OldWriters()))
	} else if a.Writing() {
		r.first.Add(name, "An old writer has written since the last look.")
	}
	return nil
}

// planEnding finds the statement that ends a table's counter, and what it copies.
func planEnding(ctx context.Context, editor editor, t *Table) error {
	definition, err := editor.definition(ctx, t.Path())
	if err == nil {
		t.statement, t.takesZero, err = editor.ending(ctx, t.Path(), definition)
	}
	if err != nil || !editor.mariaDB || !definition.RemovalCopies() {
		return err
	}
	return t.planCopy(ctx, editor, definition)
}

// startAtOnce returns the sequence as it is while the counters are ended. Its maximum of 0 is below all of them.
func (j *Job) startAtOnce(r sequence.Record, next int64) sequence.Record {
	r.Fallback = j.fallback(r)
	return emptyRoom(r, next, 0)
}

func (j *Job) finish(ctx context.Context, a *Adoption) error {
	if a.Action = admin.Advanced; !a.exists {
		a.Action = admin.Created
	}
	inRoom, counting := a.startsAtOnce || a.inRoom(), a.where((*Table).counts)
	// The counters are about to be lost, and the rows that they gave the last IDs to may be gone.
	// So they go into the journal or, if the sequence is free to, it passes them at once.
	next, _, err := j.measure(ctx, a)
	if err != nil {
		return err
	}
	for _, t := range a.Tables {
		if t.entry.Pending, t.entry.RoomEnd = false, 0; inRoom && !a.startsAtOnce {
			t.entry.RoomEnd = a.Record.MaxValue.Int64
		}
		if inRoom || t.entry.Counter == 0 {
			t.see()
		}
	}
	if err := j.save(ctx, a, func(r sequence.Record) (sequence.Record, error) {
		switch {
		case a.startsAtOnce:
			return j.startAtOnce(r, next), nil
		case inRoom:
			return r, nil
		}
		return pass(r, next, true), nil
	}); err != nil {
		return err
	}
	if !j.DryRun {
		if err := j.edit(ctx, "ending counters", counting, func(ctx context.Context, editor editor, t *Table) error {
			return editor.end(ctx, t.Path(), t.copy, func(counter int64) error { return j.noteLastCounter(ctx, a, t, counter, inRoom) })
		}); err != nil {
			return err
		}
	}
	if next, _, err = j.measure(ctx, a); err != nil {
		return err
	}
	for _, t := range a.Tables {
		t.Counter, t.entry.RoomEnd = 0, 0
	}
	return j.save(ctx, a, func(r sequence.Record) (sequence.Record, error) {
		if !inRoom && len(counting) > 0 {
			r.Generation = sequence.NewToken() // old writers have counted among the numbers that processes have buffered
		}
		return j.leaveRoom(a, r, inRoom, next)
	})
}

// noteLastCounter runs while the table is locked, just before its counter is ended.
func (j *Job) noteLastCounter(ctx context.Context, a *Adoption, t *Table, counter int64, inRoom bool) error {
	// Above a room only old writers move a counter. A person's answer may have taken long.
	if inRoom && !j.AtOnce && t.Counter > t.entry.RoomEnd && counter > t.Counter {
		return fmt.Errorf("%w: move it to the sequence, and run this again", errStillWriting)
	}
	if t.Counter = counter; !inRoom || !t.see() {
		return nil
	}
	return j.saveEntry(ctx, a, t)
}

// pass returns the sequence going on at next or beyond. With discard, a move makes processes drop their buffers.
func pass(r sequence.Record, next int64, discard bool) sequence.Record {
	if next > r.MaxID {
		if r.Row = r.ReservedThrough(next - 1); discard {
			r.Generation = sequence.NewToken()
		}
	}
	return r
}

// leaveRoom returns the sequence with all that its columns hold, from next on.
func (j *Job) leaveRoom(a *Adoption, old sequence.Record, inRoom bool, next int64) (sequence.Record, error) {
	r := old
	capacity := a.capacity()
	if r.HadFallback = r.SharesIDSpace(); j.Fallback != nil {
		r.Fallback = *j.Fallback
	}
	if largest := columns.LargestID(r.Fallback); largest > capacity {
		return r, fmt.Errorf("%s and cannot hold %s IDs: make it BIGINT, or give --fallback none", columns.Narrowest(a.allSources(), largest), r.Fallback)
	}
	if inRoom {
		r.MinValue, r.MaxValue = sql.NullInt64{}, sql.NullInt64{}
	}
	if capacity < sequence.FallbackFloor && r.Rules().Max > capacity {
		r.MaxValue = sequence.Int(capacity)
	}
	if next > capacity {
		return r, fmt.Errorf("%s, and its IDs have come to %d, which leaves %q no numbers: widen the column", a.narrowest(), next-1, r.Name)
	}
	if next > r.Rules().Max {
		return r, fmt.Errorf("the IDs of %s have come to %d, which leaves %q no numbers: raise the sequence's maximum", a.Columns(), next-1, r.Name)
	}
	// Outside a room, or below a new shard's counter, processes may have buffered IDs that old writers took.
	r = pass(r, next, !inRoom || a.overlapsBuffers)
	if inRoom {
		r.Row = restoreSteps(old.Row, r.Row)
	}
	return r, r.Validate()
}
