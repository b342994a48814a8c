package allocator

import (
	"context"
	"time"

	"github.com/idalloc/idalloc/internal/engine/health"
)

// runUpkeep is the allocator's one lasting goroutine.
func (a *Allocator) runUpkeep() {
	for a.lifetime.Err() == nil {
		// Each job has reported its own failure, and is due again in time.
		due, _ := a.runDue(a.lifetime)
		select {
		case <-a.health.Wake():
		case <-time.After(time.Until(due)):
		case <-a.lifetime.Done():
		}
	}
}

// runDue does all background work that is due, and returns when there will be
// more, with the first failure.
func (a *Allocator) runDue(ctx context.Context) (due time.Time, failure error) {
	for ctx.Err() == nil {
		task, err := a.step(ctx)
		if failure == nil {
			failure = err
		}
		if task.Job == 0 {
			return task.Due, failure
		}
	}
	return due, ctx.Err()
}

// step does the one task that the monitor holds most urgent, if any.
func (a *Allocator) step(ctx context.Context) (task health.Task, err error) {
	a.stepping <- struct{}{}
	defer func() { <-a.stepping }()
	switch task = a.health.Step(time.Now()); task.Job {
	case health.Probe:
		if err = a.db.Probe(ctx); ctx.Err() == nil {
			a.report(a.health.Probed(time.Now(), err))
		}
	case health.Check:
		_, err = a.db.Check(ctx)
	case health.KeepLease:
		if a.leaseWanted.Load() {
			err = a.lease.Upkeep(ctx, a.db.Installation())
		}
		a.health.LeaseTried(time.Now(), err)
	case health.Reread:
		err = a.rereadInUse(ctx)
		if err := a.series.Maintain(ctx); err != nil && a.downCause() == nil {
			a.log.Warn("cannot reserve for a series' next period", "cause", err)
		}
		a.saved.Flush()
	case health.Retry:
		if seq := a.sequences.find(task.Row.Name); seq != nil && &seq.source.health == task.Row {
			seq.buffer.Retry()
			a.health.Retried(time.Now(), task.Row)
		} else {
			a.report(a.health.RowAnswered(time.Now(), task.Row)) // it is no longer open
		}
	}
	return task, err
}
