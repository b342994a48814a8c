package snowflake

import (
	"errors"
	"time"
)

// NewGenerator returns a generator for a worker that you assign, and that no other generator uses at the same time.
//
// It keeps nothing on disk. So that a restart cannot repeat an ID, it starts at the next tick and never stamps ahead of
// the clock: the first call waits up to one tick, and there is no burst. That is safe unless the system clock steps
// back past IDs of an earlier run; [OpenGenerator] covers that too.
func NewGenerator(l *Layout, worker int64) (*Generator, error) {
	return newStandalone(l, worker, nil, time.Now)
}

// OpenGenerator is like [NewGenerator], but records in a file how far it may stamp before it does so. No restart, crash or
// clock step can then repeat an ID, and bursts are allowed. It creates the file if need be, and holds a lock on it
// until [Generator.Close].
func OpenGenerator(l *Layout, worker int64, stateFile string) (*Generator, error) {
	// A bad worker or layout must not leave a file behind.
	if _, err := NewGenerator(l, worker); err != nil {
		return nil, err
	}
	state, err := openState(stateFile)
	if err != nil {
		return nil, err
	}
	g, err := newStandalone(l, worker, state, time.Now)
	if err != nil {
		return nil, errors.Join(err, state.close())
	}
	return g, nil
}

func newStandalone(l *Layout, worker int64, state *stateFile, wallClock func() time.Time) (*Generator, error) {
	now := wallClock()
	// An earlier run may have used the tick that holds now.
	lease := Lease{Worker: worker, From: now.Add(1), Until: l.Epoch().Add(horizon), Now: now}
	if state != nil {
		lease.WriteAhead = state.writeAhead
		if !state.resumeAt.IsZero() {
			lease.From = state.resumeAt
		}
	}
	g, err := NewLeasedGenerator(l, lease)
	if err != nil {
		return nil, err
	}
	g.wallClock, g.neverAhead, g.state = wallClock, state == nil, state
	return g, nil
}

// catchUp follows the system clock when it has jumped forward, as after a suspend, which monotonic time does not count.
// Steps back are ignored.
func (g *Generator) catchUp() {
	now := g.wallClock()
	if g.sinceEpoch(now) > g.terms.Load().clock(time.Since(g.started))+time.Millisecond {
		g.Renew(time.Time{}, now)
	}
}

// Close stops the generator. If it has a state file, Close records the last tick used and unlocks the file.
func (g *Generator) Close() error {
	used := g.Stop()
	if g.state == nil {
		return nil
	}
	g.writing <- struct{}{}
	defer func() { <-g.writing }()
	if g.state.closed {
		return nil
	}
	var err error
	if !used.IsZero() {
		err = g.state.write(used)
	}
	return errors.Join(err, g.state.close())
}
