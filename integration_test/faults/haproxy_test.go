//go:build unix

package faults

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// HAProxy knows nothing of promotions. It sends everyone to the backup while that is still read-only, and back
// to the old primary as soon as that restarts, which has missed the fence and all that was drawn since.
func TestHAProxyFailsOverAndBackToAStalePrimary(t *testing.T) {
	t.Parallel()
	old, fresh := startPair(t)
	keepWorkers(old.db, 3)
	config := old.db.Config.Clone()
	config.Addr = rig.HAProxy(t, old.Server, fresh.Server)
	fleet, through := newFleet(t), spec{DSN: config.FormatDSN()}
	fleet.start(1, through)
	fresh.catchUp(t, old)
	fresh.Admin.MustExec("STOP REPLICA")
	fleet.live().awaitNumbers()
	require.Less(t, nextOrder(t, fresh.db), nextOrder(t, old.db))

	old.Kill(t)
	fleet.live().awaitOutage()
	fresh.promote()
	fleet.start(1, through)
	fleet.live().awaitNumbers()
	require.EqualValues(t, 1, fences(t, fresh.db))

	reached := nextOrder(t, fresh.db)
	old.Start(t)
	awaitTrue(t, "the failback", func() bool { return fences(t, old.db) > 0 })
	fleet.start(1, through)
	fleet.live().awaitNumbers()
	require.Greater(t, nextOrder(t, old.db), reached)

	// The leases that were granted on either server must keep their fallback IDs apart.
	fleet.live().awaitLeases()
	fresh.Kill(t)
	old.Kill(t)
	fleet.live().awaitOutage()
}
