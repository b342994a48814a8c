//go:build unix

package faults

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSelectsAnsweredByAStaleReplica(t *testing.T) {
	t.Parallel()
	primary, replica := startPair(t)
	replica.Admin.MustExec("STOP REPLICA")
	splitter := newSplitter(t, primary.db.Config, replica.db.Config)
	fleet := newFleet(t)
	fleet.start(2, spec{DSN: splitter.dsn()})

	// Every process must now read the rows again, which the replica has as they first were.
	primary.db.Admin.MustExec("UPDATE id_alloc SET max_step = 0")
	fleet.start(1, spec{DSN: splitter.dsn()})
	fleet.live().awaitNumbers()
	fleet.live().requireNoFallback(fallingBack...)
	require.Positive(t, splitter.diverted.Load())
	require.Zero(t, fences(t, primary.db), "the replica's identity set off a fence")
}

// With no true read left, processes cannot follow a change, but must not act on what they are told.
func TestLockingReadsAnsweredByAStaleReplica(t *testing.T) {
	t.Parallel()
	primary, replica := startPair(t)
	// Without the fence's test, nothing in an answer gives the replica away.
	primary.db.Admin.MustExec("UPDATE id_server SET fence_enabled = FALSE")
	replica.catchUp(t, primary)
	replica.promote()
	splitter := newSplitter(t, primary.db.Config, replica.db.Config)
	workers := newFleet(t).start(3, spec{DSN: splitter.dsn()})

	splitter.locksToo.Store(true)
	primary.db.Admin.MustExec("UPDATE id_alloc SET max_step = 0")
	// A read of "descending" may have been on its way to the primary, and so have seen the change.
	workers.awaitOutage("orders", "tickets", "unbuffered", "invoices")
	splitter.locksToo.Store(false)
	workers.awaitNumbers()
}
