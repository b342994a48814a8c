package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARestoredDumpIsFencedOnceByWhoeverComesFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		server := shared(t, mariaDB)
		db := newOrders(t, server, today)
		for _, w := range writersOf(today) {
			restore := backUp(t, server, db.Name)
			lost := second.next(t, db.DSN, "orders")
			restore(server)
			require.Contains(t, today.ok(t, db.DSN, "doctor"), "restored from a dump")
			require.Greater(t, w.mustAfterOneFence(t, db, today), lost+gap/2, w.name)
			require.Greater(t, second.next(t, db.DSN, "orders"), lost+gap/2)
		}

		t.Log("migrate calls no fence off, and neither does a fence of one sequence")
		today.ok(t, db.DSN, "create", "users")
		restore := backUp(t, server, db.Name)
		lost := today.next(t, db.DSN, "orders")
		restore(server)
		db.Admin.MustExec(today.ok(t, db.DSN, "migrate", "--print"))
		today.ok(t, db.DSN, "fence", "users", "--yes")
		fences := fencesOf(t, db)
		require.Greater(t, today.next(t, db.DSN, "orders"), lost+gap/2)
		require.Equal(t, fences, fencesOf(t, db))

		t.Log("with the fence off, nothing is skipped")
		db.Admin.MustExec("UPDATE id_server SET fence_enabled = FALSE; UPDATE id_alloc SET server_epoch = 99")
		last := today.next(t, db.DSN, "orders")
		backUp(t, server, db.Name)(server)
		for _, w := range writersOf(today) {
			require.Less(t, w.must(t, db), last+10_000, w.name)
		}
	})
}

func TestADumpRestoredUnderAMixedFleet(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		server := shared(t, mariaDB)
		f := newFleet(t, server, today)
		fleets := []*fleet{f}
		f.start(server, second, today)
		restore := backUp(t, server, f.name)
		each(fleets, (*process).awaitNumbers, func(p *process) { p.route.Cut() })
		restore(server)
		// Only a new process depends on the mark: a running one skips past its own last number in any case.
		f.start(server, today)
		each(fleets, func(p *process) { p.route.Heal() }, (*process).awaitNumbers)
		require.EqualValues(t, 1, f.fences(server))
	})
}
