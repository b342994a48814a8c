//go:build unix

package faults

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// bootstrapStaleNode cuts the third node off, lets the first serve on, loses both others, and forces
// the third to go on alone. Only a new process then meets it: a running one would skip past its own numbers.
func bootstrapStaleNode(t *testing.T, cluster *rig.Cluster, db *rig.Database, processes *fleet) (copied *rig.Database) {
	writer, stale := cluster.Nodes[0], cluster.Nodes[2]
	cluster.Partition(t, stale)
	cluster.AwaitSynced(t, cluster.Nodes[:2]...)
	processes.start(1, spec{DSN: db.DSN}).awaitNumbers()
	reached := nextOrder(t, db)
	processes.live().kill()
	writer.Kill(t)
	cluster.Nodes[1].Kill(t)
	cluster.Bootstrap(t, stale)
	copied = stale.Database(t, db.Name)
	require.Less(t, nextOrder(t, copied), reached)
	processes.start(1, spec{DSN: copied.DSN})
	return copied
}

// The cluster starts as many guides have it, and is then set up as doctor says.
func TestGaleraWithOneWriter(t *testing.T) {
	t.Parallel()
	cluster := rig.Galera(t, rig.GaleraOptions{SharedServerID: true, Args: []string{"--innodb-flush-log-at-trx-commit=2"}})
	first, second, third := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	db := newDatabase(t, first)
	db.Admin.MustExec("UPDATE id_server SET fence_enabled = FALSE")
	history := followRemedies(t, db, 0, cluster.Nodes...)
	require.Contains(t, history, "warning replication: the fence is off")
	require.Contains(t, history, "2 of 3 nodes were not checked")
	require.Contains(t, history, "danger server_id: "+second.Addr+" shares server_id 1")
	require.Contains(t, history, "danger server_id: "+third.Addr+" shares server_id 1")
	twice := complaints(t, db, "--node", second.Config().FormatDSN(), "--node", rig.NewProxy(t, second.Addr).DSN(db))
	require.Contains(t, twice[0].Detail, "1 of 3 nodes were not checked")
	_, stderr, _ := runCommand(t, db.DSN, "doctor", "--node", rig.MariaDB(t).Config().FormatDSN())
	require.Contains(t, stderr, "is no node of the cluster")
	// From here on only server_id tells the nodes apart.
	for _, node := range cluster.Nodes {
		node.Admin.MustExec("SET GLOBAL innodb_flush_log_at_trx_commit = 1")
	}
	before := fences(t, db)

	t.Log("a planned change of node")
	onSecond := second.Database(t, db.Name)
	first.Admin.MustExec("SET GLOBAL read_only = ON")
	mustRunCommand(t, db.DSN, "handover", "--to", onSecond.DSN, "--timeout", patience.String())
	route := rig.NewProxy(t, second.Addr)
	processes := newFleet(t)
	workers := processes.start(2, spec{DSN: route.DSN(db)})
	first.Admin.MustExec("SET GLOBAL read_only = OFF")
	require.Equal(t, before, fences(t, onSecond))

	t.Log("the writer is killed")
	second.Kill(t)
	workers.awaitOutage()
	route.Redirect(first.Addr)
	workers.awaitNumbers()
	require.Equal(t, before+1, fences(t, db))
	cluster.AwaitSynced(t, first, third)
	second.Start(t)
	second.Admin.MustExec("SET GLOBAL server_id = 2")
	cluster.AwaitSynced(t, cluster.Nodes...)

	t.Log("a partition, and a forced bootstrap from the stale node")
	require.Equal(t, before+2, fences(t, bootstrapStaleNode(t, cluster, db, processes)))
}

// This is the control: it shows the danger that doctor names.
func TestGaleraWithOneServerIDRepeatsIDsAfterAForcedBootstrap(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	cluster := rig.Galera(t, rig.GaleraOptions{SharedServerID: true})
	db := newDatabase(t, cluster.Nodes[0])
	cluster.AwaitSynced(t, cluster.Nodes...)
	processes := newFleet(t)
	require.Zero(t, fences(t, bootstrapStaleNode(t, cluster, db, processes)))
	require.True(t, slices.ContainsFunc(processes.finish().repeats, func(r repeats) bool { return r.numbers > 0 }), "no number was repeated")
}
