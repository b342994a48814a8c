package adopt

import (
	"context"
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Undo leads back to where old and new writers run side by side, so that the old
// ones can be deployed one by one. Just putting AUTO_INCREMENT back would not do:
// it would go on from the highest row, among the numbers that processes have buffered.
func (j *Job) Undo(ctx context.Context, all []*Adoption) error {
	var work []*Adoption
	var plans []plan
	var risks risks
	for _, a := range all {
		switch {
		case !a.exists:
			return fmt.Errorf("%w; nothing has drawn from it, so there is nothing to undo", store.NotFound(a.Record.Name))
		case a.Stage() == SideBySide:
			continue
		case a.Record.ByTime():
			return errByTime(a.Record)
		}
		p, err := j.plan(ctx, a, true)
		if err != nil {
			return err
		}
		work, plans = append(work, a), append(plans, p)
		if err := risks.ofUndoing(ctx, j, a, p); err != nil {
			return err
		}
	}
	if err := j.confirm(ctx, work, risks); err != nil {
		return err
	}
	for i, a := range work {
		a.Action = admin.Advanced
		// The bound comes first here: the sequence is in use, and must not come up to where the counters go.
		bound := func(r sequence.Record) (sequence.Record, error) { return r, nil }
		if !a.inRoom() {
			bound = func(r sequence.Record) (sequence.Record, error) { return boundAt(r, plans[i].end) }
		}
		if err := j.carryOut(ctx, a, plans[i], bound); err != nil {
			return err
		}
		j.Servers.Progress("undoing", i+1, len(work))
	}
	return nil
}

func boundAt(r sequence.Record, end int64) (sequence.Record, error) {
	if r.MaxID > end {
		return r, fmt.Errorf("%q has gone past its room already: run this again, with a larger --room", r.Name)
	}
	r.HadFallback = r.SharesIDSpace()
	r.MinValue, r.MaxValue = sequence.Int(r.MaxID), sequence.Int(end)
	if !r.HighWater.Valid {
		r.HighWater = sequence.Int(r.MaxID - 1)
	}
	r.Row = fitSteps(r.Row)
	return r, nil
}

func (r *risks) ofUndoing(ctx context.Context, j *Job, a *Adoption, p plan) error {
	name := a.Record.Name
	switch {
	case p.fallbackID > 0:
		r.first = append(r.first, fmt.Sprintf("%s has fallback IDs, so old writers will go on from %d for good, among such IDs. "+
			"Every column and client that gets their IDs must hold that, and no process may be falling back when they start.", a.Columns(), p.fallbackID+1))
	case a.Record.FallsBack():
		r.first = append(r.first, fmt.Sprintf("%q stops falling back. A process learns that within a minute, and a fallback ID from it meanwhile "+
			"would move AUTO_INCREMENT among such IDs for good.", name))
	}
	r.second = append(r.second, fmt.Sprintf("Undoing keeps %q below AUTO_INCREMENT again, which goes on at %d or beyond and leaves a gap.",
		name, a.lowestPlanned()))
	return r.ofCopying(ctx, j, a, a.where((*Table).stopped), func(t *Table, d columns.Definition) string { return d.Restoration(t.entry.Counter) })
}

func (a *Adoption) lowestPlanned() int64 {
	lowest := int64(math.MaxInt64)
	for _, t := range a.Tables {
		lowest = min(lowest, max(t.Counter, t.entry.Counter))
	}
	return lowest
}
