package adopt

import (
	"cmp"
	"context"
	"errors"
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
	for i, a := range all {
		if a.Problem = j.start(ctx, a); ctx.Err() != nil {
			return ctx.Err()
		}
		j.Servers.Progress("adopting", i+1, len(all))
	}
	return nil
}

func (j *Job) start(ctx context.Context, a *Adoption) error {
	if done, err := j.checkStart(ctx, a); done || err != nil {
		return err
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
	if err := j.checkRemembering(ctx, a); err != nil {
		return err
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
	if err := j.refuseTaken(ctx, a); err != nil {
		return false, err
	}
	if !adopted && r.HighWater.Valid {
		return true, j.checkInUse(ctx, a)
	}
	if adopted && !a.inRoom() {
		if joining := a.where(func(t *Table) bool { return t.counts() && !t.known }); len(joining) > 0 {
			return false, fmt.Errorf("%q has left its room, and %s still has AUTO_INCREMENT: give --finish to take that off, or --undo to run side by side again", r.Name, joining[0])
		}
		return true, nil
	}
	for _, t := range a.Tables {
		switch fallback := j.fallback(r); {
		case t.known:
		case adopted && t.Capacity() <= r.MaxValue.Int64:
			return false, fmt.Errorf("%q was adopted from %s, and %s is %s and cannot hold its numbers: choose another name, or widen the column",
				r.Name, columns.Name(a.earlier), t, t.Type)
		case t.stopped() && !adopted:
			return false, fmt.Errorf("%s is not AUTO_INCREMENT: stop its writers, then run `idalloc create` with --table", t)
		case t.Engine != "InnoDB":
			return false, fmt.Errorf("%s is in a %s table, whose counter cannot be raised online: convert it to InnoDB", t, t.Engine)
		case t.Capacity() < columns.LargestID(fallback):
			return false, fmt.Errorf("%s is %s and cannot hold %s IDs: make it BIGINT, or leave the fallback off", t, t.Type, fallback)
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
	err := j.each(ctx, "measuring", a.Tables, func(ctx context.Context, t *Table) error {
		ahead, err := admin.RowAhead(ctx, j.DB, a.site, r.Row, t.Column)
		if err == nil && (ahead.Valid || t.counts() && (!r.MaxValue.Valid || t.Counter <= r.MaxValue.Int64)) {
			err = fmt.Errorf("%q is in use, and its numbers are not kept apart from those in %s: choose another name, or see `idalloc doctor %s --table %s`",
				r.Name, t, admin.Shell(r.Name), admin.Shell(t.Key().Column.String()))
		}
		return err
	})
	if err != nil {
		return err
	}
	if !j.DryRun && columns.CanRemember(ctx, j.DB) != nil {
		a.earlier = a.Sources
		return nil
	}
	return j.save(ctx, a, func(r sequence.Record) (sequence.Record, error) { return r, nil })
}

// fallback returns what the sequence's fallback is to be. That of an unused one is off unless it is asked for.
func (j *Job) fallback(r sequence.Record) sequence.Fallback {
	if r.HighWater.Valid {
		return r.Fallback
	}
	return *cmp.Or(j.Fallback, new(sequence.FallbackNone))
}

// checkRemembering lets an adoption go ahead without id_column and id_adoption
// only if the description can stand in for them, as in the first release.
func (j *Job) checkRemembering(ctx context.Context, a *Adoption) error {
	if j.DryRun || len(a.Sources) == 1 && a.Sources[0].Server == "" && !a.Sources[0].IsPattern() && !a.Record.ColumnMax.Valid {
		return nil
	}
	err := columns.CanRemember(ctx, j.DB)
	if err != nil && len(a.earlier) > 0 {
		return fmt.Errorf("%q was adopted from %s, and %w", a.Record.Name, columns.Name(a.earlier), err)
	}
	return err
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
	if start > end {
		return fmt.Errorf("old writers used the room up before all counters of %s were raised, or one server is given under two addresses: "+
			"run this again, with a larger --room", a.Columns())
	}
	for _, t := range a.Tables {
		t.entry.Pending, t.entry.RaisedFrom = false, 0
	}
	return j.save(ctx, a, func(r sequence.Record) (sequence.Record, error) { return j.enterRoom(a, r, start, end), nil })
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
		definition, err := editor.Definition(ctx, t.Path())
		if err == nil && definition.Counter > 0 {
			err = errors.New("it got AUTO_INCREMENT meanwhile: run this again")
		}
		if err != nil {
			return err
		}
		t.Counter = t.entry.Counter
		return editor.Restore(ctx, t.Path(), definition, t.Counter)
	}
	var from int64
	err := editor.Raise(ctx, t.Path(), t.entry.Counter, func(counter int64) error {
		if from = counter; editor.Galera {
			return nil
		}
		t.entry.RaisedFrom = from
		return j.saveEntry(ctx, a, t)
	})
	if t.Counter = max(from, t.entry.Counter); err != nil || !editor.Galera {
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
	r.Description = cmp.Or(r.Description, fmt.Sprintf("%.256s", columns.AdoptionMark+columns.Name(a.Sources)))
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
