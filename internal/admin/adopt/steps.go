package adopt

import (
	"context"
	"slices"
)

// risks are what a person must know before a Finish or an Undo. Those that cannot
// be taken back or hold up writers come first, since a long list is cut short.
type risks struct{ first, second Remarks }

// confirm asks once for all the work, if there is any.
func (j *Job) confirm(work []*Adoption, r *risks) error {
	if len(work) == 0 {
		return nil
	}
	return j.Confirm(slices.Concat(r.first.Lines(), r.second.Lines()))
}

// keepIf returns the adoptions for which step has no error. The others get a Problem, and do not hold up the rest.
func keepIf(ctx context.Context, all []*Adoption, step func(*Adoption) error) (kept []*Adoption, err error) {
	for _, a := range all {
		if a.Problem = step(a); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if a.Problem == nil {
			kept = append(kept, a)
		}
	}
	return kept, nil
}

// stepThrough is keepIf for the step that changes each adoption, with a report of progress.
func (j *Job) stepThrough(ctx context.Context, task string, all []*Adoption, step func(*Adoption) error) error {
	done := 0
	_, err := keepIf(ctx, all, func(a *Adoption) error {
		err := step(a)
		done++
		j.Servers.Progress(task, done, len(all))
		return err
	})
	return err
}
