package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// Two databases go through the same upgrade, outage and failover. They differ in which release fences.
func TestMixedFleetThroughMigrationOutageAndFailover(t *testing.T) {
	t.Parallel()
	second, today := releases(t)
	primary, replica := rig.Start(t, rig.Replicable(false)), rig.Start(t, rig.Replicable(false))
	secondFences, todayFences := newFleet(t, primary, second), newFleet(t, primary, second)
	fleets := []*fleet{secondFences, todayFences}
	replica.Follow(t, primary)
	requireFences := func(server *rig.Server, want int64) {
		t.Helper()
		for _, f := range fleets {
			require.Equal(t, want, f.fences(server), f.name)
			require.Less(t, f.reach(server), (2*want+1)*gap, f.name)
		}
	}

	for _, f := range fleets {
		f.start(primary, second)
		today.ok(t, f.root(primary), "migrate")
		require.Contains(t, today.ok(t, f.root(primary), "doctor"), "warnings: 0")
		require.Contains(t, second.ok(t, f.root(primary), "migrate"), "applied: 0")
		f.start(primary, today)
	}
	each(fleets, (*process).awaitNumbers)
	requireReleasesShareAdministration(t, todayFences.root(primary), second, today)

	each(fleets, func(p *process) { p.route.Cut() }, (*process).awaitOutage)
	each(fleets, func(p *process) { p.route.Heal() }, (*process).awaitNumbers)
	requireFences(primary, 0)

	replica.CatchUp(t, primary)
	replica.Admin.MustExec("STOP REPLICA")
	each(fleets, (*process).awaitNumbers)
	for _, f := range fleets {
		require.Less(t, f.reach(replica), f.reach(primary))
	}
	primary.Kill(t)
	each(fleets, (*process).awaitOutage)
	replica.Promote(t)
	// Only a new process depends on the fence: a running one skips past its own last number in any case.
	secondFences.start(replica, second)
	todayFences.start(replica, today)
	requireFences(replica, 1)
	each(fleets, moveTo(replica), (*process).awaitNumbers)
	each(fleets, func(p *process) { p.route.Cut() }, (*process).awaitOutage)
	requireFences(replica, 1)
}

// requireReleasesShareAdministration has each release change and draw from a sequence that the other made.
func requireReleasesShareAdministration(t *testing.T, dsn string, second, today release) {
	for name, pair := range map[string][2]release{"old": {second, today}, "new": {today, second}} {
		maker, other := pair[0], pair[1]
		maker.ok(t, dsn, "create", name, "--start", "100", "--failover-gap", "1000000000")
		require.EqualValues(t, 100, other.next(t, dsn, name))
		other.ok(t, dsn, "alter", name, "--increment-by", "5")
		require.EqualValues(t, 105, maker.next(t, dsn, name))
		require.Contains(t, other.ok(t, dsn, "list"), name)
		other.ok(t, dsn, "drop", name, "--yes")
	}
}

func TestTheSecondReleasesProcedureWorksUntilItIsReplaced(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		db, procedure := newOrders(t, shared(t, mariaDB), second), writer{reserve: callProcedure}
		today.ok(t, db.DSN, "migrate")
		require.EqualValues(t, 1, procedure.must(t, db))
		for _, command := range []string{"doctor", "procedure"} {
			_, output := today.run(t, db.DSN, command)
			require.Contains(t, output, "DROP PROCEDURE id_reserve")
		}
		db.Admin.MustExec("DROP PROCEDURE id_reserve")
		today.ok(t, db.DSN, "procedure")
		require.NotContains(t, today.ok(t, db.DSN, "doctor"), "id_reserve")
		require.EqualValues(t, 501, procedure.must(t, db))
	})
}
