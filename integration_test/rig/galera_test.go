package rig_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// The fault suite starts clusters in every run, so this one need not.
func TestGaleraReplicatesPartitionsAndBootstraps(t *testing.T) {
	rig.Slow(t)
	cluster := rig.Galera(t, rig.GaleraOptions{})
	first, second, third := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	db := first.NewDatabase(t)
	copied := third.Database(t, db.Name)
	rows := func() (count int) {
		require.NoError(t, copied.Admin.Get(&count, "SELECT COUNT(*) FROM t"))
		return count
	}
	db.Admin.MustExec("CREATE TABLE t (n INT PRIMARY KEY)")
	cluster.AwaitSynced(t, cluster.Nodes...)

	cluster.Partition(t, third)
	_, err := copied.Admin.Exec("INSERT INTO t VALUES (0)")
	require.ErrorContains(t, err, "1047")
	cluster.AwaitSynced(t, first, second)
	db.Admin.MustExec("INSERT INTO t VALUES (1)")
	cluster.Heal(t, third)
	cluster.AwaitSynced(t, cluster.Nodes...)
	require.Equal(t, 1, rows())

	first.Kill(t)
	cluster.AwaitSynced(t, second, third)
	first.Start(t)
	cluster.AwaitSynced(t, cluster.Nodes...)

	cluster.Partition(t, third)
	cluster.AwaitSynced(t, first, second)
	db.Admin.MustExec("INSERT INTO t VALUES (2)")
	first.Kill(t)
	second.Kill(t)
	cluster.Bootstrap(t, third)
	require.Equal(t, 1, rows())
}
