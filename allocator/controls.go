package allocator

import (
	"context"
	"time"

	"github.com/idalloc/idalloc/internal/engine/guard"
	"github.com/idalloc/idalloc/internal/engine/health"
)

// controls implements [settings.Controls].
type controls struct{ *Allocator }

func (c controls) Store() guard.Client { return c.db.Client }

func (c controls) DatabaseUp() bool { return c.downCause() == nil }

func (c controls) Refresh(ctx context.Context, names ...string) error {
	if _, err := c.db.Check(ctx); err != nil {
		return err
	}
	var open []*Sequence
	for _, name := range names {
		if seq := c.sequences.find(name); seq != nil {
			open = append(open, seq)
		}
	}
	return c.reread(ctx, open)
}

func (c controls) Prefetch(ctx context.Context, name string) {
	if seq := c.sequences.find(name); seq != nil {
		ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
		defer cancel()
		seq.source.prefetch()
		_ = seq.source.awaitPrefetch(ctx) // the log and Stats tell of a failure
	}
}

func (c controls) MarkDown(cause error) {
	c.report(c.health.DatabaseLost(time.Now(), c.health.Snapshot().Uptime, cause))
}

func (c controls) DropBuffers() {
	for _, seq := range c.sequences.list() {
		seq.buffer.Trim(nothing)
	}
}

func (c controls) Maintain(ctx context.Context) error {
	return c.runNow(ctx, health.Probe, health.Check, health.KeepLease, health.Reread)
}

func (c controls) Heartbeat(ctx context.Context) error {
	return c.runNow(ctx, health.KeepLease, health.Reread)
}

// runNow may find that the background loop has got to a job first. Then it waits for that.
func (c controls) runNow(ctx context.Context, jobs ...health.Job) error {
	c.health.MakeDue(jobs...)
	if _, err := c.runDue(ctx); err != nil {
		return err
	}
	return c.downCause()
}
