package fleet_test

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/engine/settings"
)

// rollOver uses up the low 24 bits of UUID_SHORT(), which carry into the mark of the boot.
const rollOver = "DO BENCHMARK(17000000, UUID_SHORT())"

func TestOnlyARestartThatCanLoseCommitsFences(t *testing.T) {
	t.Parallel()
	for name, mariaDB := range map[string]bool{"MySQL": false, "MariaDB": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			second, today := releases(t)
			server := rig.Start(t, rig.Replicable(mariaDB))
			db := server.NewDatabase(t)
			today.ok(t, db.DSN, "create", "orders")
			last := int64(0)
			requireNoSkip := func(by release) {
				t.Helper()
				last++
				require.Equal(t, last, by.next(t, db.DSN, "orders"))
			}
			requireSkip := func(by release) {
				t.Helper()
				before := last
				last = by.next(t, db.DSN, "orders")
				require.InDelta(t, 1.5e11, last-before, 0.51e11, "one fence")
			}

			requireNoSkip(today)
			for _, change := range []string{"SET GLOBAL sync_binlog = 0", rollOver, "SET GLOBAL sync_binlog = 1"} {
				db.Admin.MustExec(change)
				requireNoSkip(today)
				requireNoSkip(second)
			}

			db.Admin.MustExec("SET GLOBAL sync_binlog = 0")
			requireNoSkip(second)
			requireNoSkip(today)
			db.Admin.MustExec(rollOver)
			requireNoSkip(today)
			requireOneEvaluationForEachStatement(t, db)

			server.Kill(t)
			server.Start(t)
			requireSkip(today)
			requireNoSkip(second)

			// Now it flushes each commit again, so a restart loses nothing.
			server.Kill(t)
			server.Start(t)
			requireNoSkip(today)
			db.Admin.MustExec("SET GLOBAL innodb_flush_log_at_trx_commit = 2")
			requireNoSkip(today)
		})
	}
}

// requireOneEvaluationForEachStatement reads a thousand rows, on a server whose identity has UUID_SHORT() in it.
func requireOneEvaluationForEachStatement(t *testing.T, db *rig.Database) {
	db.Admin.MustExec("INSERT INTO id_alloc (biz_tag) SELECT CONCAT('tenant/', worker) FROM id_worker WHERE worker <= 1000")
	var before, after uint64
	require.NoError(t, db.Admin.Get(&before, "SELECT UUID_SHORT()"))
	var controls settings.Controls
	ids, err := allocator.Open(t.Context(), db.DSN, allocator.WithLogger(slog.New(slog.DiscardHandler)), settings.WithControls(&controls))
	require.NoError(t, err)
	defer ids.Close()
	_, err = ids.Preload(t.Context(), "tenant/")
	require.NoError(t, err)
	names := make([]string, 1000)
	for i := range names {
		names[i] = fmt.Sprint("tenant/", i+1)
	}
	require.NoError(t, controls.Refresh(t.Context(), names...))
	require.NoError(t, db.Admin.Get(&after, "SELECT UUID_SHORT()"))
	require.Less(t, after-before, uint64(30))
}
