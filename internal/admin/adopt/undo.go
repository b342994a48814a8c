package adopt

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Undo leads back to where old and new writers run side by side, so that the old
// ones can be deployed one by one. Just putting AUTO_INCREMENT back would not do:
// it would go on from the highest row, among the numbers that processes have buffered.
// With AtOnce the room is empty: the counters go on right after those numbers, and new writers get no more.
func (j *Job) Undo(ctx context.Context, all []*Adoption) error {
	var risks risks
	plans := map[*Adoption]plan{}
	work, err := keepIf(ctx, slices.DeleteFunc(slices.Clone(all), func(a *Adoption) bool { return a.exists && a.Stage() == SideBySide }), func(a *Adoption) (err error) {
		switch {
		case !a.exists:
			return fmt.Errorf("%w; nothing has drawn from it, so there is nothing to undo", store.NotFound(a.Record.Name))
		case a.Record.ByTime():
			return errByTime(a.Record)
		}
		if plans[a], err = j.plan(ctx, a, true); err != nil {
			return err
		}
		return risks.ofUndoing(ctx, j, a, plans[a], len(all) == 1)
	})
	if err != nil {
		return err
	}
	if err := j.confirm(work, &risks); err != nil {
		return err
	}
	return j.stepThrough(ctx, "undoing", work, func(a *Adoption) error {
		a.Action = admin.Advanced
		if a.inRoom() {
			return j.carryOut(ctx, a, plans[a], unchanged)
		}
		// The bound comes first here: the sequence is in use, and must not come up to where the counters go.
		return j.carryOut(ctx, a, plans[a], func(r sequence.Record) (sequence.Record, error) { return boundAt(r, plans[a]) })
	})
}

func boundAt(r sequence.Record, p plan) (sequence.Record, error) {
	switch r.HadFallback = r.SharesIDSpace(); {
	case p.empty && r.MaxID > p.start:
		return r, fmt.Errorf("a process still draws from %q: stop the application first, or leave out --at-once", r.Name)
	case p.empty:
		return emptyRoom(r, p.start, p.end), nil
	case r.MaxID > p.end:
		return r, fmt.Errorf("%q has gone past its room already: run this again, with a larger --room", r.Name)
	}
	r.MinValue, r.MaxValue = sequence.Int(r.MaxID), sequence.Int(p.end)
	if !r.HighWater.Valid {
		r.HighWater = sequence.Int(r.MaxID - 1)
	}
	r.Row = fitSteps(r.Row)
	return r, nil
}

func (r *risks) ofUndoing(ctx context.Context, j *Job, a *Adoption, p plan, alone bool) error {
	if err := j.edit(ctx, "reading", a.where((*Table).stopped), planRestore); err != nil {
		return err
	}
	if j.DryRun {
		a.listStatements()
	}

	name := a.Record.Name
	switch {
	case p.fallbackID > 0:
		r.first.Add(name, fmt.Sprintf("%s has fallback IDs, so old writers will go on from %d for good, among such IDs. "+
			"Every column and client that gets their IDs must hold that, and no process may be falling back when they start.", a.Columns(), p.fallbackID+1))
	case a.Record.FallsBack():
		r.first.Add(name, "It stops falling back. A process learns that within a minute, and a fallback ID from it meanwhile "+
			"would move AUTO_INCREMENT among such IDs for good.")
	}
	r.ofCopying(a)
	text := "Undoing keeps it below AUTO_INCREMENT again, which leaves a gap."
	if p.empty {
		text = "It then hands out no more numbers, so new writers fail."
	}
	if alone {
		text += fmt.Sprintf(" AUTO_INCREMENT goes on at %d or beyond.", a.lowestPlanned())
	}
	r.second.Add(name, text)
	return nil
}

// planRestore finds the statement that makes a table count again, and what it copies.
func planRestore(ctx context.Context, editor editor, t *Table) error {
	definition, err := editor.definition(ctx, t.Path())
	if t.statement = definition.Restoration(t.entry.Counter); err != nil || definition.AtEnd {
		return err
	}
	return t.planCopy(ctx, editor, definition)
}

// restore makes a table count again, from its planned counter or a higher one.
func restore(ctx context.Context, editor editor, t *Table) error {
	definition, err := editor.definition(ctx, t.Path())
	switch {
	case err != nil:
		return err
	case definition.Counter > 0, definition.AtEnd != (t.copy == nil):
		return errors.New("its AUTO_INCREMENT has changed meanwhile: run this again")
	}
	if err := editor.enterZone(ctx, t.copy); err != nil {
		return err
	}
	t.Counter = t.entry.Counter
	return editor.countFrom(ctx, t.Path(), definition.Restoration(t.Counter), t.Counter)
}

func (a *Adoption) lowestPlanned() int64 {
	lowest := int64(math.MaxInt64)
	for _, t := range a.Tables {
		lowest = min(lowest, max(t.Counter, t.entry.Counter))
	}
	return lowest
}
