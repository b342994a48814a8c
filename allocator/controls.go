package allocator

import "context"

// controls implements [settings.Controls].
type controls struct{ *Allocator }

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
