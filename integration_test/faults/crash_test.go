//go:build unix

package faults

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestServerRestarted(t *testing.T) {
	t.Parallel()
	server := rig.Start(t, rig.Options{})
	db := newDatabase(t, server)
	fleet := newFleet(t)
	fleet.start(3, spec{DSN: db.DSN})

	for _, end := range []func(testing.TB){server.Kill, server.Stop} {
		end(t)
		fleet.live().awaitOutage()
		server.Start(t)
		fleet.start(1, spec{DSN: db.DSN})
		fleet.live().awaitNumbers()
	}
	require.Zero(t, fences(t, db), "a server that flushes each commit needs no fence")
}

func TestServerKilledWithCommitsUnflushed(t *testing.T) {
	t.Parallel()
	crashWithCommitsUnflushed(t, rig.Options{}, 2)
}

func TestMariaDBKilledWithCommitsUnflushed(t *testing.T) {
	t.Parallel()
	crashWithCommitsUnflushed(t, rig.Options{MariaDB: true}, 1)
}

func TestServerKilledAgainAndAgain(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	crashWithCommitsUnflushed(t, rig.Options{}, 12)
}

// crashWithCommitsUnflushed kills the server until that has lost commits so many times.
// A new process, which cannot know what was lost, is the first to meet each restart.
func crashWithCommitsUnflushed(t *testing.T, options rig.Options, losses int) {
	options.Args = []string{"--innodb-flush-log-at-trx-commit=0", "--skip-log-bin"}
	server := rig.Start(t, options)
	db := newDatabase(t, server)
	proxy := rig.NewProxy(t, server.Addr)
	fleet := newFleet(t)
	running := fleet.start(2, spec{DSN: proxy.DSN(db)})

	for crashes := 0; losses > 0; crashes++ {
		require.Less(t, crashes, 20+2*losses, "the crashes lose no commits")
		db.Admin.MustExec("FLUSH ENGINE LOGS") // the tables and the last fence are safe
		running.awaitNumbers()
		acknowledged := nextOrder(t, db)
		server.Kill(t)
		proxy.Cut()
		running.awaitOutage()
		server.Start(t)
		if lost := acknowledged - nextOrder(t, db); lost > 0 {
			t.Logf("the crash lost at least %d numbers", lost)
			losses--
		}
		fleet.start(1, spec{DSN: db.DSN}).close()
		proxy.Heal()
		running.awaitNumbers()
		require.Greater(t, fences(t, db), int64(crashes))
	}
}

func TestAllocatorsKilled(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	db := newDatabase(t, server)
	keepWorkers(db, 2)
	fleet := newFleet(t)
	fleet.start(1, spec{DSN: db.DSN})

	for round := range 4 {
		proxy := rig.NewProxy(t, server.Addr)
		victims := fleet.start(2, spec{DSN: proxy.DSN(db)})
		if round%2 != 0 {
			proxy.Cut()
			victims.awaitOutage()
		}
		victims.kill()
	}
	fleet.live().awaitNumbers()
}

// The frozen process wakes with buffers, a statement in flight and a lease whose worker has gone to others.
func TestAllocatorFrozen(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	db := newDatabase(t, server)
	keepWorkers(db, 1)
	proxy := rig.NewProxy(t, server.Addr)
	fleet := newFleet(t)
	frozen := fleet.start(1, spec{DSN: proxy.DSN(db)})[0]
	token := query[int64](t, db, "SELECT token FROM id_worker")

	frozen.signal(syscall.SIGSTOP)
	others := fleet.start(2, spec{DSN: proxy.DSN(db)})
	require.NotEqual(t, token, query[int64](t, db, "SELECT token FROM id_worker"))
	proxy.Cut()
	others.awaitOutage()
	frozen.signal(syscall.SIGCONT)
	fleet.live().awaitOutage()
	proxy.Heal()
	fleet.live().awaitNumbers()

	for range 4 {
		frozen.signal(syscall.SIGSTOP)
		others.awaitNumbers() // it holds no lock, wherever it stopped
		frozen.signal(syscall.SIGCONT)
		group{frozen}.awaitNumbers("orders")
	}
}
