//go:build unix

package faults

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// A trigger hides the statement's own answer, and this one's audit keys look like plausible answers.
func TestUpdateTrigger(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]func(testing.TB) *rig.Server{"MySQL": rig.Shared, "MariaDB": rig.MariaDB} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := newDatabase(t, server(t))
			fleet := newFleet(t)
			fleet.start(2, spec{DSN: db.DSN})

			db.Admin.MustExec("CREATE TABLE audit (id BIGINT AUTO_INCREMENT PRIMARY KEY, biz_tag VARCHAR(128))")
			db.Admin.MustExec("ALTER TABLE audit AUTO_INCREMENT = ?", nextOrder(t, db)+1000)
			db.Admin.MustExec("CREATE TRIGGER audit AFTER UPDATE ON id_alloc FOR EACH ROW INSERT INTO audit (biz_tag) VALUES (NEW.biz_tag)")
			fleet.start(1, spec{DSN: db.DSN})
			fleet.live().awaitNumbers()
			require.Positive(t, query[int64](t, db, "SELECT COUNT(*) FROM audit"))

			db.Admin.MustExec("DROP TRIGGER audit")
			fleet.live().awaitNumbers()
			fleet.live().requireNoFallback(fallingBack...)
		})
	}
}

func TestAdminHoldsOneRow(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, rig.Shared(t))
	workers := newFleet(t).start(3, spec{DSN: db.DSN})

	admin := db.Admin.MustBegin()
	defer func() { _ = admin.Rollback() }()
	admin.MustExec("UPDATE id_alloc SET max_id = max_id + 1000000 WHERE biz_tag = 'orders'")
	workers.awaitOutage("orders")
	workers.awaitNumbers("tickets", "unbuffered", "invoices", "descending")
	workers.awaitLog("holds a lock")
	require.NoError(t, admin.Rollback())
	workers.awaitNumbers()
	workers.requireNoFallback("tickets", "unbuffered")
}

func startWithDump(t *testing.T) (node, *rig.Proxy, *fleet, []byte) {
	t.Helper()
	rig.Binary(t) // built before the load begins
	server := node{Server: rig.Start(t, rig.Options{Local: true})}
	server.db = newDatabase(t, server.Server)
	keepWorkers(server.db, 2)
	proxy := rig.NewProxy(t, server.Addr)
	fleet := newFleet(t)
	fleet.start(1, spec{DSN: proxy.DSN(server.db)})
	dump := server.dump(t)
	fleet.start(1, spec{DSN: proxy.DSN(server.db)})
	fleet.live().awaitNumbers()
	return server, proxy, fleet, dump
}

func fenceByHand(t *testing.T, db *rig.Database) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), rig.Binary(t), "fence", "--yes", "--skip", "10000000", "--dsn", db.DSN).CombinedOutput()
	require.NoError(t, err, string(output))
}

// The server is the same, so only the admin knows. New processes are the first to meet the restored rows.
func TestOldDumpRestoredThenFenced(t *testing.T) {
	t.Parallel()
	server, proxy, fleet, dump := startWithDump(t)
	proxy.Cut()
	fleet.live().awaitOutage()
	reached := nextOrder(t, server.db)
	server.restore(t, dump)
	require.Less(t, nextOrder(t, server.db), reached)

	fenceByHand(t, server.db)
	newcomersRoute := rig.NewProxy(t, server.Addr)
	fleet.start(2, spec{DSN: newcomersRoute.DSN(server.db)})
	newcomersRoute.Cut()
	fleet.live().awaitOutage()
	newcomersRoute.Heal()
	proxy.Heal()
	fleet.live().awaitNumbers()
}

// The tables vanish and come back under load. Running processes remember how far they got,
// and need no fence. A new one does, or it may be given the lease of one that runs.
func TestOldDumpRestoredUnderRunningProcesses(t *testing.T) {
	t.Parallel()
	server, proxy, fleet, dump := startWithDump(t)
	reached := nextOrder(t, server.db)
	server.restore(t, dump)
	fleet.live().awaitNumbers()
	require.Greater(t, nextOrder(t, server.db), reached)
	fleet.live().awaitLeases()
	for _, p := range fleet.live() {
		for _, failure := range p.takeFailures() {
			// For a moment the table is there and empty, which is a definite answer. And a process
			// whose lease the dump lacks has none until it has fenced.
			if !strings.Contains(failure.Error, "no such sequence") && !strings.Contains(failure.Error, "no snowflake lease") {
				require.True(t, failure.Unavailable && !slices.Contains(fallingBack, failure.Sequence), failure.Error)
			}
		}
	}

	fenceByHand(t, server.db)
	fleet.start(1, spec{DSN: proxy.DSN(server.db)})
	proxy.Cut()
	fleet.live().awaitOutage()
	proxy.Heal()
	fleet.live().awaitNumbers()
}
