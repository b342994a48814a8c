package admin_test

import (
	"bytes"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

func TestPrintedMigrationsSurviveAClientThatStripsComments(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		migrated, c := newDatabase(t, server, "DO 0")
		c.ok("migrate")
		stripped := regexp.MustCompile(`(?s)/\*.*?\*/|(?m:^--[^\n]*)`).ReplaceAllString(c.ok("migrate", "--print"), "")
		printed, c := newDatabase(t, server, stripped)
		printed.Admin.MustExec(stripped)

		for _, table := range column[string](t, migrated, "SHOW TABLES WHERE NOT Tables_in_"+migrated.Name+" IN ('id_alloc_version', 'id_alloc_status')") {
			require.Equal(t, definitionOf(t, migrated, table), definitionOf(t, printed, table))
		}
		c.ok("create", "orders")
		require.Equal(t, []int64{1}, c.next("orders", 1), "a fence would have skipped ahead")
		c.healthy()
	})
}

// No server that the tests have denies GET_LOCK, so a proxy misspells it.
func TestProcessesMigrateAtOnceWhereGetLockIsDenied(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, "DO 0")
		proxy := rig.NewProxy(t, server.Addr)
		proxy.FilterRequests(func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("GET_LOCK("), []byte("NOT_LOCK(")) })
		var processes errgroup.Group
		var busy atomic.Int64
		for range 4 {
			processes.Go(func() error {
				applied, err := mysqlstore.Migrate(t.Context(), proxy.Config(db))
				busy.Add(int64(min(applied, 1)))
				return err
			})
		}
		require.NoError(t, processes.Wait())
		require.EqualValues(t, 1, busy.Load())
		require.Equal(t, []int64{1}, column[int64](t, db, "SELECT id FROM id_alloc_lock"))
		c.healthy()

		holder, err := mysqlstore.Open(proxy.Config(db), mysqlstore.Options{})
		require.NoError(t, err)
		defer holder.Close()
		require.NoError(t, mysqlstore.WithMigrationLock(t.Context(), holder, func() error {
			_, err := db.Admin.Exec("SELECT id FROM id_alloc_lock FOR UPDATE NOWAIT")
			require.Error(t, err, "the row is not locked")
			return nil
		}))
	})
}

func TestGetLockStandsAloneAsVitessNeeds(t *testing.T) {
	t.Parallel()
	db := rig.Shared(t).NewDatabase(t)
	proxy := rig.NewProxy(t, rig.Shared(t).Addr)
	var statement atomic.Value
	proxy.FilterRequests(func(data []byte) []byte {
		if bytes.Contains(data, []byte("GET_LOCK")) {
			statement.Store(string(data[bytes.Index(data, []byte("SELECT")):]))
		}
		return data
	})
	_, err := mysqlstore.Migrate(t.Context(), proxy.Config(db))
	require.NoError(t, err)
	// The first release takes a lock of this name, so the two exclude each other.
	name := column[string](t, db, "SELECT CONCAT('idalloc migrate ', CRC32(DATABASE()))")[0]
	require.Equal(t, "SELECT GET_LOCK('"+name+"', 120)", statement.Load())
}
