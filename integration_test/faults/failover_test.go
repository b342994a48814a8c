//go:build unix

package faults

import (
	"bytes"
	"net"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

var replicationArgs = []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON"}

// A node is a server with its copy of the case's database.
type node struct {
	*rig.Server
	db *rig.Database
}

// startPair returns a primary and a read-only asynchronous replica that has caught up.
func startPair(t *testing.T) (primary, replica node) {
	t.Helper()
	options := rig.Options{Local: true, Args: replicationArgs}
	primary.Server, replica.Server = rig.Start(t, options), rig.Start(t, options)
	primary.db = newDatabase(t, primary.Server)
	replica.db = replica.Database(t, primary.db.Name)
	host, port, err := net.SplitHostPort(primary.Addr)
	require.NoError(t, err)
	replica.Admin.MustExec("CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = "+port+", SOURCE_USER = 'root', "+
		"SOURCE_PASSWORD = ?, SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1", host, primary.Config().Passwd)
	replica.Admin.MustExec("START REPLICA; SET GLOBAL super_read_only = ON")
	replica.catchUp(t, primary)
	return primary, replica
}

func (n node) catchUp(t *testing.T, source node) {
	t.Helper()
	var timedOut bool
	require.NoError(t, n.Admin.Get(&timedOut, "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, ?)",
		query[string](t, source.db, "SELECT @@global.gtid_executed"), patience.Seconds()))
	require.False(t, timedOut, "the replica did not catch up")
}

func (n node) promote() {
	n.Admin.MustExec("STOP REPLICA; RESET REPLICA ALL; SET GLOBAL read_only = OFF")
}

func (n node) dump(t *testing.T) []byte {
	t.Helper()
	dump, err := n.Client(t, "mysqldump", "--single-transaction", "--set-gtid-purged=OFF", n.db.Name).Output()
	require.NoError(t, err)
	return dump
}

func (n node) restore(t *testing.T, dump []byte) {
	t.Helper()
	client := n.Client(t, "mysql", n.db.Name)
	client.Stdin = bytes.NewReader(dump)
	output, err := client.CombinedOutput()
	require.NoError(t, err, string(output))
}

// A failover is a replica promoted without the last reservations and leases.
type failover struct {
	t          *testing.T
	fleet      *fleet
	old, fresh node
	// The processes from before the failover have a route of their own, so either kind can be first to arrive.
	veteransRoute, newcomersRoute *rig.Proxy
	veterans                      group
}

func failOver(t *testing.T, fenceEnabled bool) *failover {
	f := &failover{t: t}
	f.old, f.fresh = startPair(t)
	f.old.db.Admin.MustExec("UPDATE id_server SET fence_enabled = ?", fenceEnabled)
	keepWorkers(f.old.db, 2)
	f.veteransRoute, f.newcomersRoute = rig.NewProxy(t, f.old.Addr), rig.NewProxy(t, f.fresh.Addr)
	f.fleet = newFleet(t)
	f.fleet.start(1, spec{DSN: f.veteransRoute.DSN(f.old.db)})
	f.fresh.catchUp(t, f.old)
	f.fresh.Admin.MustExec("STOP REPLICA")

	f.fleet.start(1, spec{DSN: f.veteransRoute.DSN(f.old.db)})
	f.veterans = f.fleet.live()
	f.veterans.awaitNumbers()
	const leases = "SELECT COUNT(token) FROM id_worker"
	require.Less(t, query[int64](t, f.fresh.db, leases), query[int64](t, f.old.db, leases))
	require.Less(t, nextOrder(t, f.fresh.db), nextOrder(t, f.old.db))

	f.old.Kill(t)
	f.veterans.awaitOutage()
	f.fresh.promote()
	return f
}

// meet brings both kinds of process to a server. In between, all draw fallback IDs side by side.
func (f *failover) meet(server node, newcomersFirst bool) {
	arrive := func() {
		f.veteransRoute.Redirect(server.Addr)
		f.veterans.awaitNumbers()
	}
	if !newcomersFirst {
		arrive()
	}
	f.newcomersRoute.Redirect(server.Addr)
	newcomers := f.fleet.start(1, spec{DSN: f.newcomersRoute.DSN(server.db)})
	f.veteransRoute.Cut()
	f.newcomersRoute.Cut()
	for range 3 {
		f.fleet.live().awaitOutage()
	}
	f.newcomersRoute.Heal()
	arrive()
	newcomers.awaitNumbers()
	newcomers.kill()
}

// The old primary comes back rebuilt from the new one, and again without the last writes.
func TestReplicaPromotedAndMetByNewProcesses(t *testing.T) {
	t.Parallel()
	f := failOver(t, true)
	f.meet(f.fresh, true)
	require.EqualValues(t, 1, fences(t, f.fresh.db))

	f.old.Start(t)
	f.old.restore(t, f.fresh.dump(t))
	f.meet(f.fresh, false)
	require.Less(t, nextOrder(t, f.old.db), nextOrder(t, f.fresh.db))
	f.fresh.Kill(t)
	f.veterans.awaitOutage()
	f.meet(f.old, true)
	require.EqualValues(t, 2, fences(t, f.old.db))
}

// The old primary comes back as it was, and its tables name itself. Only the running processes know
// that it has missed a fence, and unless they repeat it a new one gets a lease that was granted before.
func TestReplicaPromotedAndMetByRunningProcesses(t *testing.T) {
	t.Parallel()
	f := failOver(t, true)
	f.meet(f.fresh, false)
	require.EqualValues(t, 1, fences(t, f.fresh.db))

	f.old.Start(t)
	reached := nextOrder(t, f.fresh.db)
	f.fresh.Kill(t)
	f.veterans.awaitOutage()
	f.veteransRoute.Redirect(f.old.Addr)
	f.veterans.awaitNumbers()
	require.Greater(t, nextOrder(t, f.old.db), reached)
	awaitTrue(t, "the fence", func() bool { return fences(t, f.old.db) > 0 })
	f.veterans.awaitLeases()
	f.meet(f.old, true)
}

func TestReplicaPromotedWithoutTheFenceRepeatsIDs(t *testing.T) {
	t.Parallel()
	f := failOver(t, false)
	f.meet(f.fresh, true)

	verdict := f.fleet.finish()
	require.NotEmpty(t, verdict.overlaps)
	found := verdict.repeats
	t.Logf("repeated: %+v", found)
	require.True(t, slices.ContainsFunc(found, func(r repeats) bool { return r.numbers > 0 }), "no number was repeated")
	require.True(t, slices.ContainsFunc(found, func(r repeats) bool { return r.fallbacks > 0 }), "no fallback ID was repeated")
}

// Only new connections reach the new primary, as when DNS moves, and the old one closes none.
func TestPrimaryTurnedReadOnlyAndReplaced(t *testing.T) {
	t.Parallel()
	primary, replica := startPair(t)
	addrFile := filepath.Join(t.TempDir(), "addr")
	replaceFile(t, addrFile, primary.Addr)
	workers := newFleet(t).start(3, spec{DSN: primary.db.DSN, AddrFile: addrFile})

	primary.Admin.MustExec("SET GLOBAL super_read_only = ON")
	workers.awaitOutage()
	workers.awaitLog("read-only")
	primary.Admin.MustExec("SET GLOBAL read_only = OFF")
	workers.awaitNumbers()

	primary.Admin.MustExec("SET GLOBAL super_read_only = ON")
	workers.awaitOutage()
	replica.catchUp(t, primary)
	replica.promote()
	replaceFile(t, addrFile, replica.Addr)
	workers.awaitNumbers()
	require.EqualValues(t, 1, fences(t, replica.db))
}
