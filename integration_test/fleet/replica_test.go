package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// The cases share a primary and its replica, which the last one promotes.
func TestCallsOnTheWrongServerLeadToNoDuplicate(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		primary, replica := rig.Start(t, rig.Replicable(mariaDB)), rig.Start(t, rig.Replicable(mariaDB))
		replica.Follow(t, primary)
		t.Run("read-only", func(t *testing.T) { requireRootRespectsReadOnly(t, primary, replica) })
		t.Run("stray fence", func(t *testing.T) { requireStrayFencesAreNoticed(t, primary, replica) })
	})
}

func requireRootRespectsReadOnly(t *testing.T, primary, replica *rig.Server) {
	second, today := releases(t)
	db := newOrders(t, primary, today)
	replica.CatchUp(t, primary)
	onReplica := replica.Database(t, db.Name)
	for _, args := range [][]string{{"create", "users"}, {"next", "users", "--create"}, {"next", "orders"}, {"gen"}} {
		code, output := today.run(t, onReplica.DSN, args...)
		require.Equal(t, 1, code, args)
		require.Contains(t, output, "read-only", args)
	}
	require.Zero(t, fencesOf(t, onReplica))

	f := newFleet(t, primary, today)
	primary.Admin.MustExec("GRANT ALL ON *.* TO " + f.name)
	f.start(primary, today)
	primary.Admin.MustExec("SET GLOBAL read_only = ON")
	reached := f.number(primary, "SUM(max_id)", "id_alloc")
	each([]*fleet{f}, (*process).awaitOutage)
	for _, w := range writersOf(today) {
		_, refusal := w.reserve(t, db)
		require.Regexp(t, "read-only|no row matched", refusal, w.name)
	}
	require.Equal(t, reached, f.number(primary, "SUM(max_id)", "id_alloc"))
	today.ok(t, db.DSN, "fence", "--yes")
	require.EqualValues(t, 1, fencesOf(t, db), "an admin may fence before opening a server")

	primary.Admin.MustExec("SET GLOBAL read_only = OFF")
	f.start(primary, second)
	each([]*fleet{f}, (*process).awaitNumbers)
	require.Zero(t, f.fences(primary))
}

func requireStrayFencesAreNoticed(t *testing.T, primary, replica *rig.Server) {
	second, today := releases(t)
	type trial struct {
		// before draws on the primary, and after on the promoted replica.
		before, after writer
		rowImage      string
		db            *rig.Database
		lost          int64
	}
	writers := writersOf(today)
	trials := []*trial{{before: commandWriter("second release", second, "next", "orders"), after: writers[0], rowImage: "FULL"}}
	for _, w := range writers {
		trials = append(trials, &trial{before: w, after: w, rowImage: "MINIMAL"})
	}
	for _, c := range trials[1:] {
		c.db = newOrders(t, primary, today)
	}
	// This row has had no write of today's release before the stray call.
	trials[0].db = primary.NewDatabase(t)
	second.ok(t, trials[0].db.DSN, "create", "orders", "--failover-gap", "1000000000", "--fallback", "none")
	today.ok(t, trials[0].db.DSN, "migrate")
	// In these two, replication overwrites no sequence that is drawn from afterwards.
	leased, partial := newOrders(t, primary, today), newOrders(t, primary, today)
	today.ok(t, partial.DSN, "create", "users")

	replica.CatchUp(t, primary)
	replica.Admin.MustExec("SET GLOBAL read_only = OFF")
	stray := func(db *rig.Database) { today.next(t, replica.Database(t, db.Name).DSN, "orders") }
	for _, c := range trials {
		stray(c.db)
		primary.Admin.MustExec("SET GLOBAL binlog_row_image = " + c.rowImage)
		c.before.must(t, c.db)
	}
	stray(leased)
	today.ok(t, leased.DSN, "gen")
	stray(partial)
	writers[0].must(t, partial)
	replica.CatchUp(t, primary)
	replica.Admin.MustExec("STOP REPLICA")
	for _, c := range trials {
		c.lost = c.before.must(t, c.db)
	}
	replica.Promote(t)

	for _, c := range trials {
		require.Greater(t, c.after.mustAfterOneFence(t, replica.Database(t, c.db.Name), today), c.lost+gap/2, c.before.name)
	}
	leased, partial = replica.Database(t, leased.Name), replica.Database(t, partial.Name)
	require.Contains(t, today.ok(t, leased.DSN, "doctor"), "have missed a fence")
	today.ok(t, leased.DSN, "gen")
	require.EqualValues(t, 2, fencesOf(t, leased), "a lease that was lost whole could be granted again")
	today.ok(t, partial.DSN, "fence", "users", "--yes")
	require.Greater(t, writers[0].must(t, partial), int64(gap), "a fence of one sequence has called the full one off")
	require.EqualValues(t, 2, fencesOf(t, partial))
}
