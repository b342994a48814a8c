// Package numbers_test holds series, gapless counters and IDs by time to real servers.
package numbers_test

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

func TestMain(m *testing.M) { rig.Main(m) }

// onServers runs a test on a migrated database of MySQL, and on one of MariaDB.
func onServers(t *testing.T, test func(*testing.T, *rig.Database)) {
	t.Parallel()
	t.Run("MySQL", func(t *testing.T) { t.Parallel(); test(t, migrated(t, rig.Shared(t))) })
	t.Run("MariaDB", func(t *testing.T) { t.Parallel(); test(t, migrated(t, rig.MariaDB(t))) })
}

func migrated(t testing.TB, server *rig.Server) *rig.Database {
	t.Helper()
	db := server.NewDatabase(t)
	_, err := mysqlstore.Migrate(t.Context(), db.Config)
	require.NoError(t, err)
	return db
}

// idalloc returns the stdout of a command that must succeed.
func idalloc(t testing.TB, dsn string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), rig.Binary(t), append([]string{"--dsn", dsn}, args...)...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(t, err, "%q: %s", args, &stderr)
	return string(stdout)
}

func column[T any](t testing.TB, db *rig.Database, query string) (values []T) {
	t.Helper()
	require.NoError(t, db.Admin.Select(&values, query))
	return values
}

// failOver makes the server look like a promoted replica, and has a command fence it.
func failOver(t testing.TB, db *rig.Database) {
	t.Helper()
	db.Admin.MustExec("UPDATE id_server SET server = 'the old primary', boot = NULL")
	idalloc(t, db.DSN, "next", "any", "--create")
	require.NotEqual(t, []int64{0}, column[int64](t, db, "SELECT fences FROM id_server"))
}
