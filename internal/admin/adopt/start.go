package adopt

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
)

// Start raises the tables' counters and puts the sequence in the room below
// them. On an adopted sequence it takes in new shards, and gives a new room
// when little of the old is left. One that fails gets a Problem, and does not hold up the others.
func (j *Job) Start(ctx context.Context, all []*Adoption) error {
	return j.stepThrough(ctx, "adopting", all, func(a *Adoption) error { return j.start(ctx, a) })
}

func (j *Job) start(ctx context.Context, a *Adoption) error {
	if done, err := j.checkStart(ctx, a); err != nil || done && len(a.earlier) > 0 {
		return err
	} else if done {
		return j.save(ctx, a, unchanged)
	}
	users, err := columns.NameCounterUsers(ctx, columnsOf(a.where((*Table).counts)))
	if err != nil {
		return err
	}
	if users != "" {
		a.note("warning: %s, so --finish will refuse until that gives an ID.", users)
	}
	p, err := j.plan(ctx, a, false)
	if err != nil {
		return err
	}
	if !j.DryRun {
		if err := j.Migrate(); err != nil {
			return err
		}
	}
	switch {
	case !a.exists:
		a.Action = admin.Created
	case a.has((*Table).pending) || a.Record.MaxValue != sequence.Int(p.end):
		a.Action = admin.Advanced
	case slices.Equal(a.Sources, a.earlier) && a.journaled:
		return nil
	}
	return j.carryOut(ctx, a, p, nil)
}

// checkStart reports whether there is nothing to start, or why it cannot be done.
func (j *Job) checkStart(ctx context.Context, a *Adoption) (done bool, err error) {
	r, adopted := a.Record, len(a.earlier) > 0
	if err := j.checkNewTables(ctx, a); err != nil {
		return false, err
	}
	if !adopted && r.HighWater.Valid {
		return true, j.checkInUse(ctx, a)
	}
	if adopted && !a.inRoom() {
		if joining := a.where(func(t *Table) bool { return t.counts() && !t.known }); len(joining) > 0 {
			return false, fmt.Errorf("%q has left its room, and %s still counts: give --finish to end that, or --undo to run side by side again", r.Name, joining[0])
		}
		return true, nil
	}
	for _, t := range a.Tables {
		switch fallback := j.fallback(r); {
		case t.known:
		case adopted && a.capacity() <= r.MaxValue.Int64:
			return false, fmt.Errorf("%q was adopted from %s, and %s and cannot hold its numbers: choose another name, or widen the column",
				r.Name, columns.Name(a.earlier), a.narrowest())
		case t.stopped() && !adopted:
			return false, fmt.Errorf("%s is not AUTO_INCREMENT, or that is ended: stop its writers, then run `idalloc create` with --table", t)
		case t.Engine != "InnoDB":
			return false, fmt.Errorf("%s is in a %s table, whose counter cannot be raised online: convert it to InnoDB", t, t.Engine)
		case a.capacity() < columns.LargestID(fallback):
			return false, fmt.Errorf("%s and cannot hold %s IDs: make it BIGINT, or leave the fallback off", columns.Narrowest(a.allSources(), columns.LargestID(fallback)), fallback)
		}
	}
	if r.ByTime() {
		return false, errByTime(r)
	}
	return false, nil
}

func errByTime(r sequence.Record) error {
	return fmt.Errorf("%q serves IDs by time, which no counter can stay above: run `idalloc alter %s --kind segments` first", r.Name, admin.Shell(r.Name))
}

// checkInUse accepts a sequence that was never adopted and has handed out
// numbers, only if those are apart from the tables' already.
func (j *Job) checkInUse(ctx context.Context, a *Adoption) error {
	r := a.Record
	return j.each(ctx, "measuring", a.Tables, func(ctx context.Context, t *Table) error {
		ahead, err := admin.RowAhead(ctx, j.DB, a.site, r.Row, t.Column)
		if err == nil && (ahead.Valid || t.counts() && (!r.MaxValue.Valid || t.Counter <= r.MaxValue.Int64)) {
			err = fmt.Errorf("%q is in use, and its numbers are not kept apart from those in %s: choose another name, or see `idalloc doctor %s --table %s`",
				r.Name, t, admin.Shell(r.Name), admin.Shell(t.Key().Column.String()))
		}
		return err
	})
}

func unchanged(r sequence.Record) (sequence.Record, error) { return r, nil }

// fallback returns what the sequence's fallback is to be. That of an unused one is off unless it is asked for.
func (j *Job) fallback(r sequence.Record) sequence.Fallback {
	if r.HighWater.Valid {
		return r.Fallback
	}
	return *cmp.Or(j.Fallback, new(sequence.FallbackNone))
}

// carryOut writes the plan down, together with the change first, if there is
// one. Then it moves the pending counters, and only then gives the sequence the
// room. Should it fail on the way, that has only left a gap.
func (j *Job) carryOut(ctx context.Context, a *Adoption, p plan, first func(sequence.Record) (sequence.Record, error)) error {
	start, end := p.start, p.end
	for _, t := range a.Tables {
		t.entry.RoomEnd = end
	}
	if err := j.save(ctx, a, first); err != nil {
		return err
	}
	pending := a.where(func(t *Table) bool { return t.pending() && (t.counts() || p.restore) })
	if j.DryRun {
		for _, t := range pending {
			if t.Counter <= end {
				t.entry.RaisedFrom, t.Counter = max(t.entry.RaisedFrom, t.Counter), t.entry.Counter
			}
		}
	} else if err := j.edit(ctx, "raising counters", pending, func(ctx context.Context, editor editor, t *Table) error {
		return j.raise(ctx, editor, a, t)
	}); err != nil {
		return err
	}
	for _, t := range a.Tables {
		start = max(start, t.entry.RaisedFrom)
		t.see()
	}
	if start > end && !p.empty {
		return fmt.Errorf("old writers used the room up before all counters of %s were raised, or one server is given under two addresses: "+
			"run this again, with a larger --room", a.Columns())
	}
	for _, t := range a.Tables {
		t.entry.Pending, t.entry.RaisedFrom = false, 0
	}
	return j.save(ctx, a, func(r sequence.Record) (sequence.Record, error) {
		if p.empty {
			return emptyRoom(r, start, end), nil
		}
		return j.enterRoom(a, r, start, end), nil
	})
}

// galeraMargin is how many numbers are skipped where writers cannot be held
// back. In the moment before the ALTER they may have used IDs, and deleted those rows.
const galeraMargin = 10_000

func (j *Job) raise(ctx context.Context, editor editor, a *Adoption, t *Table) error {
	end := t.entry.RoomEnd
	if t.Counter > end {
		return nil // an earlier run did
	}
	if t.stopped() {
		return restore(ctx, editor, t)
	}
	var from int64
	err := editor.raise(ctx, t.Path(), t.entry.Counter, func(counter int64) error {
		if from = counter; editor.galera {
			return nil
		}
		t.entry.RaisedFrom = from
		return j.saveEntry(ctx, a, t)
	})
	if t.Counter = max(from, t.entry.Counter); err != nil || !editor.galera {
		return err
	}
	// Every node has applied the ALTER at the same point, so all earlier rows are here by now.
	_, highest, err := t.Server.DB.Extremes(ctx, t.Path(), from, t.entry.Counter-1)
	if err != nil {
		return err
	}
	from = max(from, highest.Int64+1)
	t.entry.RaisedFrom = from + min(galeraMargin, max(0, end-from)/10)
	return j.saveEntry(ctx, a, t)
}

// enterRoom returns the sequence with the numbers from start to end.
func (j *Job) enterRoom(a *Adoption, r sequence.Record, start, end int64) sequence.Record {
	if r.HighWater.Valid && a.overlapsBuffers {
		r.Generation = sequence.NewToken()
		a.note("Running processes drop their buffered numbers within a minute, since a new shard may have those. Let them write to it only after that.")
	}
	if r.MaxValue == sequence.Int(end) && r.HighWater.Valid {
		return pass(r, start, false)
	}
	r.Fallback, r.MaxID = j.fallback(r), max(start, r.MaxID)
	r.MinValue, r.MaxValue, r.HighWater = sequence.Int(r.MaxID), sequence.Int(end), sequence.Int(r.MaxID-1)
	r.Row = fitSteps(r.Row)
	return r
}
