package adopt

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Finish takes AUTO_INCREMENT off the tables, and then moves the sequence beyond
// the old writers' IDs. In that order a forgotten writer fails, where it would
// otherwise take one of the sequence's numbers.
func (j *Job) Finish(ctx context.Context, all []*Adoption) error {
	var work []*Adoption
	for _, a := range all {
		switch {
		case !a.exists:
			return fmt.Errorf("%w; adopt it first, without --finish", store.NotFound(a.Record.Name))
		case a.Stage() != Finished || j.Fallback != nil && *j.Fallback != a.Record.Fallback:
			work = append(work, a)
		}
	}
	if err := j.Observe(ctx, work); err != nil {
		return err
	}
	var risks risks
	for _, a := range work {
		if moved := a.where(func(t *Table) bool { return t.Moved }); len(moved) > 0 {
			return fmt.Errorf("%s: %w", moved[0], errStillWriting)
		}
		if err := risks.ofFinishing(ctx, j, a); err != nil {
			return err
		}
	}
	if err := j.confirm(ctx, work, risks); err != nil {
		return err
	}
	for i, a := range work {
		if err := j.finish(ctx, a); err != nil {
			return err
		}
		j.Servers.Progress("finishing", i+1, len(work))
	}
	return nil
}

var errStillWriting = errors.New("an old writer still leaves the ID to AUTO_INCREMENT, and would fail: move it to the sequence first; `idalloc adopt --status` shows when none is left")

func (r *risks) ofFinishing(ctx context.Context, j *Job, a *Adoption) error {
	next, _, err := j.measure(ctx, a)
	if err != nil {
		return err
	}
	planned, err := j.leaveRoom(a, a.Record, a.inRoom(), next)
	if err != nil {
		return err
	}
	name := a.Record.Name
	if planned.FallsBack() && !a.Record.FallsBack() {
		r.first = append(r.first, fmt.Sprintf("With the fallback of %q on, there is no safe rolling way back: once a row has a fallback ID, "+
			"AUTO_INCREMENT would go on among such IDs for good. --fallback none keeps the way back open.", name))
	}
	if a.Stage() != Finished {
		r.second = append(r.second, fmt.Sprintf("Finishing moves %q from %d to %d for good, and a writer that gives no ID then fails (old writers: %s). "+
			"To go back, run --undo before any old writer is deployed.", name, a.Record.MaxID, planned.MaxID, a.OldWriters()))
	} else if !planned.FallsBack() {
		r.second = append(r.second, fmt.Sprintf("%q then has no fallback in force.", name))
	}
	return r.ofCopying(ctx, j, a, a.where((*Table).counts), func(_ *Table, d columns.Definition) string { return d.Removal() })
}

func (j *Job) finish(ctx context.Context, a *Adoption) error {
	a.Action = admin.Advanced
	inRoom := a.inRoom()
	// The counters are about to be lost, and the rows that they gave the last IDs to may be gone.
	// So they go into the journal or, if the sequence is free to, it passes them at once.
	next, _, err := j.measure(ctx, a)
	if err != nil {
		return err
	}
	for _, t := range a.Tables {
		if t.entry.Pending, t.entry.RoomEnd = false, 0; inRoom {
			t.entry.RoomEnd = a.Record.MaxValue.Int64
		}
		if inRoom || t.entry.Counter == 0 {
			t.see()
		}
	}
	if err := j.save(ctx, a, func(r sequence.Record) (sequence.Record, error) {
		if inRoom {
			return r, nil
		}
		return pass(r, next, true), nil
	}); err != nil {
		return err
	}
	if !j.DryRun {
		if err := j.edit(ctx, "removing AUTO_INCREMENT", a.where((*Table).counts), remove); err != nil {
			return err
		}
	}
	for _, t := range a.Tables {
		t.Counter, t.entry.RoomEnd = 0, 0
	}
	if next, _, err = j.measure(ctx, a); err != nil {
		return err
	}
	return j.save(ctx, a, func(r sequence.Record) (sequence.Record, error) { return j.leaveRoom(a, r, inRoom, next) })
}

func remove(ctx context.Context, editor editor, t *Table) error {
	definition, err := editor.Definition(ctx, t.Path())
	if err != nil {
		return err
	}
	// Above a room only old writers move a counter. A person's answer or a large table may have taken long.
	if end := t.entry.RoomEnd; end > 0 && t.Counter > end && definition.Counter > t.Counter {
		return errStillWriting
	}
	return editor.Remove(ctx, definition)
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
		r.MinValue, r.MaxValue = sql.NullInt64{}, sql.NullInt64{Int64: capacity, Valid: true}
		if capacity >= sequence.FallbackFloor {
			r.MaxValue = sql.NullInt64{}
		}
	}
	if next > r.Rules().Max {
		return r, fmt.Errorf("the IDs of %s have come to %d, which leaves %q no numbers: widen the column, or raise the sequence's maximum", a.Columns(), next-1, r.Name)
	}
	// Outside a room, or below a new shard's counter, processes may have buffered IDs that old writers took.
	r = pass(r, next, !inRoom || a.overlapsBuffers)
	if inRoom {
		r.Row = restoreSteps(old.Row, r.Row)
	}
	return r, r.Validate()
}
