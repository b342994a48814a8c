package compare_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

func TestAnOrdinaryUserOnABusyServer(t *testing.T) {
	t.Parallel()
	db := rig.Shared(t).NewDatabase(t)
	config := db.Config.Clone()
	config.User, config.Passwd, config.Params = db.Name, "secret", map[string]string{"autocommit": "0"}
	db.Admin.MustExec("CREATE USER ? IDENTIFIED BY 'secret'", config.User)
	db.Admin.MustExec("GRANT CREATE, DROP, SELECT, INSERT, UPDATE ON "+db.Name+".* TO ?", config.User)

	ctx, stop := context.WithCancel(t.Context())
	var traffic sync.WaitGroup
	traffic.Go(func() {
		for ctx.Err() == nil {
			_, _ = db.Admin.ExecContext(ctx, "DO SLEEP(0.005)")
		}
	})
	defer traffic.Wait()
	defer stop()
	r := decode(t, run(t, "compare", "--quick", "--only", "inserts", "--rows", "1000", "--json", "--dsn", config.FormatDSN()))

	figures := r.Indexes[0].Figures
	assert.Contains(t, figures[compare.PageSplits].Missing, "PROCESS")
	assert.Contains(t, figures[compare.PrimaryLeafPages].Missing, "mysql.innodb_index_stats")
	assert.Positive(t, value(t, r.Indexes, contender.UUID7, compare.AllocatedBytes))
	assert.Positive(t, value(t, r.Inserts, contender.Gapless, compare.RowsPerSecond))
	assert.Positive(t, value(t, r.Inserts, contender.Series, compare.RowsPerSecond))
	assert.True(t, slices.ContainsFunc(r.Inserts, func(row compare.Row) bool { return row.OtherStatements > 0 }))
	assert.Empty(t, tables(t, db))
}

func TestNoGlobalSettingChangesUnasked(t *testing.T) {
	t.Parallel()
	db := rig.Shared(t).NewDatabase(t)
	text := run(t, "compare", "--quick", "--only", "inserts", "--rows", "1000", "--processes", "1", "--dsn", db.DSN)
	assert.Contains(t, text, "n/a (Page splits): the InnoDB metric index_page_splits is off")
}

func TestInterruptLeavesNothing(t *testing.T) {
	t.Parallel()
	db := rig.Start(t, rig.Options{}).NewDatabase(t)
	metrics := enabledMetrics(t, db)
	// The first table appears during set-up, and the other once a run is under way.
	for _, awaited := range []string{"_id_alloc", "_counter"} {
		cmd, stdout, _ := command(t, t.TempDir(), "compare", "--allow-set-global", "--dsn", db.DSN)
		require.NoError(t, cmd.Start())
		require.Eventually(t, func() bool {
			return slices.ContainsFunc(tables(t, db), func(name string) bool { return strings.HasSuffix(name, awaited) })
		}, time.Minute, 5*time.Millisecond)
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		require.Error(t, cmd.Wait())
		assert.Empty(t, stdout.String())
		assert.Empty(t, tables(t, db))
		assert.Equal(t, metrics, enabledMetrics(t, db))
	}
}

func TestWithoutADSNItRunsOnSQLite(t *testing.T) {
	t.Parallel()
	tmp := t.TempDir()
	cmd, stdout, stderr := command(t, tmp, "compare", "--quick", "--only", "Inserts,price", "--rows", "1000", "--processes", "2")
	require.NoError(t, cmd.Run(), "%s", stderr)
	for _, want := range []string{"What IDs cost on SQLite", "SQLite keeps no such counter", "The primary index's size was", "Gapless counters need MySQL", "Outage:"} {
		assert.Contains(t, stdout.String(), want)
	}
	left, err := os.ReadDir(tmp)
	require.NoError(t, err)
	assert.Empty(t, left)
}
