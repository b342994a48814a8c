//go:build unix

package faults

import (
	"log/slog"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

func TestGaleraWithThreeWriters(t *testing.T) {
	t.Parallel()
	cluster := rig.Galera(t, rig.GaleraOptions{})
	first, second, third := cluster.Nodes[0], cluster.Nodes[1], cluster.Nodes[2]
	db := newDatabase(t, first)
	db.Admin.MustExec("UPDATE id_server SET fence_enabled = FALSE")
	cluster.AwaitSynced(t, cluster.Nodes...)

	// The work is finite, since Galera lets a node that lags lose for as long as another keeps writing the row.
	t.Run("write conflicts are no outage", func(t *testing.T) {
		db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, step, max_step) VALUES ('contested', 5, 5)")
		cluster.AwaitSynced(t, cluster.Nodes...)
		var handles []*allocator.Sequence
		for _, node := range cluster.Nodes {
			ids, err := allocator.Open(t.Context(), node.Database(t, db.Name).DSN, allocator.WithLogger(slog.New(slog.DiscardHandler)))
			require.NoError(t, err)
			defer ids.Close()
			handle, err := ids.Sequence(t.Context(), "contested")
			require.NoError(t, err)
			handles = append(handles, handle)
		}
		var all []int64
		awaitTrue(t, "write conflicts", func() bool {
			all = append(all, drawSideBySide(t, handles, 300)...)
			return conflicts(t, cluster) >= 50
		})
		t.Logf("%d IDs, %d conflicts", len(all), conflicts(t, cluster))
		slices.Sort(all)
		require.False(t, isFallback(all[len(all)-1]), "a fallback ID")
		require.Len(t, slices.Compact(slices.Clone(all)), len(all))
	})

	t.Run("processes migrate at once", func(t *testing.T) {
		config := first.NewDatabase(t).Config
		var migrations errgroup.Group
		for range 3 {
			migrations.Go(func() error {
				_, err := mysqlstore.Migrate(t.Context(), config)
				return err
			})
		}
		require.NoError(t, migrations.Wait())
	})

	// Only new connections reach the other node, as when DNS moves, and the old one closes none.
	t.Run("a node that is not ready is left", func(t *testing.T) {
		addrFile := filepath.Join(t.TempDir(), "addr")
		replaceFile(t, addrFile, third.Addr)
		db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, step, max_step) VALUES ('quiet', 1, 1)")
		cluster.AwaitSynced(t, cluster.Nodes...)
		ids, err := spec{DSN: db.DSN, AddrFile: addrFile}.open(t.Context())
		require.NoError(t, err)
		defer ids.Close()
		quiet, err := ids.Sequence(t.Context(), "quiet")
		require.NoError(t, err)
		require.Equal(t, []int64{1}, drawSideBySide(t, []*allocator.Sequence{quiet}, 1))

		replaceFile(t, addrFile, first.Addr)
		cluster.Partition(t, third)
		// Until the others have given the node up, which takes seconds, no node commits. That is an outage.
		db.Admin.MustExec("UPDATE id_alloc SET description = 'commits finish again' WHERE biz_tag = 'quiet'")
		require.Equal(t, []int64{2, 3}, drawSideBySide(t, []*allocator.Sequence{quiet}, 2))

		cluster.AwaitSynced(t, first, second)
		cluster.Heal(t, third)
		newFleet(t).start(1, spec{DSN: third.Database(t, db.Name).DSN})
	})
}

func drawSideBySide(t *testing.T, handles []*allocator.Sequence, each int) []int64 {
	ids := make([]int64, each*len(handles))
	var drawers errgroup.Group
	for i, handle := range handles {
		drawers.Go(func() (err error) {
			for n := i * each; n < (i+1)*each && err == nil; n++ {
				ids[n], err = handle.Next(t.Context())
			}
			return err
		})
	}
	require.NoError(t, drawers.Wait())
	return ids
}

// conflicts counts the writes that have lost to another node's.
func conflicts(t *testing.T, cluster *rig.Cluster) (count int) {
	for _, node := range cluster.Nodes {
		var lost int
		require.NoError(t, node.Admin.Get(&lost, "SELECT SUM(variable_value) FROM information_schema.global_status "+
			"WHERE variable_name IN ('wsrep_local_cert_failures', 'wsrep_local_bf_aborts')"))
		count += lost
	}
	return count
}
