//go:build unix

package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// startCluster returns the three members of a single-primary replication group, the primary first.
func startCluster(t *testing.T) []*rig.Server {
	t.Helper()
	seeds := make([]string, 3)
	for i := range seeds {
		port, err := rig.ReservePort()
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, port.Release()) })
		seeds[i] = port.Addr()
	}
	name := uuid.NewString()
	members := make([]*rig.Server, len(seeds))
	for i, seed := range seeds {
		members[i] = rig.Start(t, rig.Options{Local: true, Args: slices.Concat(replicationArgs, []string{
			"--performance-schema=ON",
			"--report-host=127.0.0.1",
			"--plugin-load-add=group_replication.so",
			"--group-replication-group-name=" + name,
			"--group-replication-local-address=" + seed,
			"--group-replication-group-seeds=" + strings.Join(seeds, ","),
			"--group-replication-ip-allowlist=127.0.0.1",
			"--group-replication-start-on-boot=OFF",
			"--group-replication-recovery-get-public-key=ON",
			"--group-replication-consistency=BEFORE_ON_PRIMARY_FAILOVER",
			"--group-replication-member-expel-timeout=0",
		})})
	}
	join := fmt.Sprintf("START GROUP_REPLICATION USER = 'root', PASSWORD = '%s'", members[0].Config().Passwd)
	members[0].Admin.MustExec("SET GLOBAL group_replication_bootstrap_group = ON; " + join + "; SET GLOBAL group_replication_bootstrap_group = OFF")
	var joins errgroup.Group
	for _, member := range members[1:] {
		joins.Go(func() error {
			_, err := member.Admin.Exec(join)
			return err
		})
	}
	require.NoError(t, joins.Wait())
	awaitTrue(t, "three members online", func() bool {
		var online int
		require.NoError(t, members[0].Admin.Get(&online, "SELECT COUNT(*) FROM performance_schema.replication_group_members WHERE member_state = 'ONLINE'"))
		return online == len(members)
	})
	return members
}

func awaitPrimary(t *testing.T, members []*rig.Server) *rig.Server {
	t.Helper()
	var primary int
	awaitTrue(t, "a new primary", func() bool {
		primary = slices.IndexFunc(members, func(member *rig.Server) bool {
			var readOnly bool
			require.NoError(t, member.Admin.Get(&readOnly, "SELECT @@global.read_only"))
			return !readOnly
		})
		return primary >= 0
	})
	return members[primary]
}

func TestGroupReplicationLosesItsPrimary(t *testing.T) {
	t.Parallel()
	members := startCluster(t)
	fenced, unfenced := newDatabase(t, members[0]), newDatabase(t, members[0])
	requireRemediesClearAGroup(t, members[0])
	// A group loses no acknowledged commit, so it must be safe without the fence too.
	unfenced.Admin.MustExec("UPDATE id_server SET fence_enabled = FALSE")
	router := rig.NewProxy(t, members[0].Addr)
	fleets := map[*rig.Database]*fleet{fenced: newFleet(t), unfenced: newFleet(t)}
	var veterans group
	for db, fleet := range fleets {
		veterans = append(veterans, fleet.start(2, spec{DSN: router.DSN(db)})...)
	}

	members[0].Kill(t)
	veterans.awaitOutage()
	router.Redirect(members[1].Addr) // not yet writable, if it ever will be
	primary := awaitPrimary(t, members[1:])
	router.Redirect(primary.Addr)
	for db, fleet := range fleets {
		fleet.start(1, spec{DSN: router.DSN(db)})
	}
	veterans.awaitNumbers()
	require.EqualValues(t, 1, fences(t, primary.Database(t, fenced.Name)))
	require.Zero(t, fences(t, primary.Database(t, unfenced.Name)))
}
