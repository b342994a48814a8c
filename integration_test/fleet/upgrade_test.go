package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// Three databases go through the same outage and failover. They differ in their tables, and in which release fences.
func TestMixedFleetThroughMigrationOutageAndFailover(t *testing.T) {
	t.Parallel()
	first, today := releases(t)
	primary, replica := rig.Start(t, rig.Replicable(false)), rig.Start(t, rig.Replicable(false))
	unmigrated, firstFences, todayFences := newFleet(t, primary, first), newFleet(t, primary, first), newFleet(t, primary, first)
	fleets := []*fleet{unmigrated, firstFences, todayFences}
	replica.Follow(t, primary)
	requireFences := func(server *rig.Server, want int64) {
		t.Helper()
		for _, f := range fleets {
			require.Equal(t, want, f.fences(server), f.name)
			require.Less(t, f.reach(server), (2*want+1)*gap, f.name)
		}
	}

	unmigrated.start(primary, today, first)
	firstFences.start(primary, first, today)
	todayFences.start(primary, today, first)
	require.Contains(t, today.ok(t, unmigrated.root(primary), "doctor"), "warning  schema: it is at version 2")
	today.ok(t, unmigrated.dsn(primary.Addr), "doctor")
	for _, f := range fleets[1:] {
		today.ok(t, f.root(primary), "migrate")
		require.Contains(t, today.ok(t, f.root(primary), "doctor"), "warnings: 0")
		require.Contains(t, first.ok(t, f.root(primary), "doctor"), "upgrade idalloc")
		require.Contains(t, first.ok(t, f.root(primary), "migrate"), "applied: 0")
	}
	// The first release ignores kind, and serves this sequence's numbers beside today's snowflake IDs.
	today.ok(t, todayFences.root(primary), "create", "events", "--kind", "snowflake", "--failover-gap", "1000000000")
	require.EqualValues(t, 1, first.next(t, todayFences.dsn(primary.Addr), "events"))
	require.Greater(t, today.next(t, todayFences.dsn(primary.Addr), "events"), int64(firstFallback))
	each(fleets, (*process).awaitNumbers)
	for _, f := range fleets[:2] {
		requireReleasesShareAdministration(t, f.root(primary), first, today)
	}
	requireFirstReleaseIgnoresKind(t, firstFences.root(primary), first, today)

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
	unmigrated.start(replica, today)
	firstFences.start(replica, first)
	todayFences.start(replica, today)
	requireFences(replica, 1)
	each(fleets, moveTo(replica), (*process).awaitNumbers)
	each(fleets, func(p *process) { p.route.Cut() }, (*process).awaitOutage)
	requireFences(replica, 1)
}

// requireReleasesShareAdministration has each release change and draw from a sequence that the other made.
func requireReleasesShareAdministration(t *testing.T, dsn string, first, today release) {
	for name, pair := range map[string][2]release{"old": {first, today}, "new": {today, first}} {
		maker, other := pair[0], pair[1]
		maker.ok(t, dsn, "create", name, "--start", "100", "--failover-gap", "1000000000")
		require.EqualValues(t, 100, other.next(t, dsn, name))
		other.ok(t, dsn, "alter", name, "--increment-by", "5")
		require.EqualValues(t, 105, maker.next(t, dsn, name))
		require.Contains(t, other.ok(t, dsn, "list"), name)
		other.ok(t, dsn, "drop", name, "--yes")
	}
}

// requireFirstReleaseIgnoresKind has it draw numbers from a sequence by time, and keep the kind when it alters that.
func requireFirstReleaseIgnoresKind(t *testing.T, dsn string, first, today release) {
	today.ok(t, dsn, "create", "events", "--kind", "snowflake")
	require.EqualValues(t, 1, first.next(t, dsn, "events"))
	first.ok(t, dsn, "alter", "events", "--step", "5")
	require.Greater(t, today.next(t, dsn, "events"), int64(1<<53))
	today.ok(t, dsn, "alter", "events", "--kind", "segments")
	require.EqualValues(t, 2, today.next(t, dsn, "events"))
	today.ok(t, dsn, "drop", "events", "--yes")
}
