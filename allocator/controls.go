package allocator

import (
	"context"
	"slices"

	"github.com/idalloc/idalloc/internal/settings"
	"github.com/idalloc/idalloc/internal/store"
)

// controls implements [settings.Controls].
type controls struct{ *Allocator }

func init() {
	settings.ControlsOf = func(ids any) settings.Controls { return controls{ids.(*Allocator)} }
}

func (c controls) DatabaseUp() bool { return c.downCause() == nil }

func (c controls) Refresh(ctx context.Context, names ...string) error {
	if _, err := c.link.Check(ctx); err != nil {
		return err
	}
	var open []*Sequence
	for _, name := range names {
		if seq := c.sequences.find(name); seq != nil {
			open = append(open, seq)
		}
	}
	for batch := range slices.Chunk(open, store.MaxBatch) {
		if err := c.rereadBatch(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (c controls) MarkDown(cause error) { c.link.MarkDown(cause) }

func (c controls) DropBuffers() {
	for _, sequence := range c.sequences.list() {
		sequence.buffer.Trim(nothing)
	}
}

func (c controls) Maintain(ctx context.Context) error {
	if err := c.link.Probe(ctx); err != nil {
		return err
	}
	defer c.readiness.set(true)
	return c.Heartbeat(ctx)
}

func (c controls) Heartbeat(ctx context.Context) error {
	if err := c.keepLease(ctx); err != nil {
		return err
	}
	return c.reread(ctx)
}
