package allocator

import (
	"context"
	"math/rand/v2"
	"time"
)

// A stagger spreads out the first reservations of a fleet that starts at once. Its processes
// would otherwise all queue on one row, time out there, and add probes to the load that they wait for.
// How long Open took tells how large the crowd is: milliseconds for a process that starts alone.
type stagger struct{ until time.Time }

func newStagger(openTook, timeout time.Duration) stagger {
	return stagger{time.Now().Add(rand.N(1 + 2*min(openTook, timeout)))}
}

// wait is for a process that has found a row locked as it opened it.
func (s stagger) wait(ctx context.Context) {
	select {
	case <-time.After(time.Until(s.until)):
	case <-ctx.Done():
	}
}
