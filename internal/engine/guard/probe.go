package guard

import (
	"context"
	"errors"
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

// Connect makes sure that the database is there and set up, and waits for a fence if one is due.
// With patient it waits longer for a silent server, as suits a process that cannot start without.
func (g *Guard) Connect(ctx context.Context, patient bool) error {
	return g.aroundFence(ctx, func() error { return g.runProbe(ctx, state{opening: true, patient: patient}, g.check) })
}

// Probe is [Guard.Connect] in an outage, where the allocator's upkeep calls it about once a second. It also makes sure that commits finish.
func (g *Guard) Probe(ctx context.Context) error {
	return g.aroundFence(ctx, func() error { return g.startProbe().wait(ctx) })
}

// aroundFence runs check, and if that asks for a fence, once more after it.
func (g *Guard) aroundFence(ctx context.Context, check func() error) error {
	err := check()
	if !errors.Is(err, store.ErrOtherServer) {
		return err
	}
	fence, _ := g.startFence(store.Fence{})
	if err := fence.wait(ctx); err != nil {
		return err
	}
	return check()
}

// startProbe returns the probe in flight, and starts one if there is none. A probe
// tells a locked row from a database that is down. In an outage it makes a single
// attempt, to keep to about one connection a second.
func (g *Guard) startProbe() *task {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.probe != nil {
		return g.probe
	}
	scope, inOutage := g.config.Health.Snapshot().Uptime, g.isDown()
	if inOutage {
		scope = g.open
	}
	g.probe = g.start(func() error {
		err := g.runProbe(scope, state{once: inOutage}, g.checkAndCommit)
		otherServer := errors.Is(err, store.ErrOtherServer)
		if otherServer {
			g.startFence(store.Fence{})
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		// Both happen under the mutex, or a call could join this probe after its result was recorded.
		if g.probe = nil; err == nil || otherServer {
			g.config.Health.Alive(time.Now())
		}
		return err
	})
	return g.probe
}

func (g *Guard) runProbe(ctx context.Context, how state, op func(context.Context, store.Store) error) error {
	how.kind, how.timeout = probe, g.config.Timeout
	c := call{request: request{op: op}, guard: g, caller: ctx, scope: ctx, state: how}
	return c.run()
}

func (g *Guard) check(ctx context.Context, db store.Store) error {
	status, err := db.Check(ctx)
	if err == nil {
		g.installation.Store(status.Installation)
	}
	return err
}

// checkAndCommit goes beyond a check, which passes at once on a server whose commits
// wait for a semi-synchronous replica.
func (g *Guard) checkAndCommit(ctx context.Context, db store.Store) error {
	if err := g.check(ctx, db); err != nil {
		return err
	}
	return db.Commit(ctx)
}
