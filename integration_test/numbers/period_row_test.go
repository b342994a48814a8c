package numbers_test

import (
	"bytes"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// defaultGap is that of a number with six digits.
const defaultGap = 100_000

// createDaily adds the series "so", and returns the store that it used.
func createDaily(t testing.TB, db *rig.Database, zone string) (*sqlstore.Store, *series.Calendar) {
	t.Helper()
	tables, err := mysqlstore.Open(db.Config, mysqlstore.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, tables.Close()) })
	d, err := series.Definition{Name: "so", Format: "SO-{yyyy}{mm}{dd}-{n:6}", Zone: zone}.Complete()
	require.NoError(t, err)
	_, err = admin.CreateSeries(t.Context(), &admindb.DB{Store: tables}, d, 0, time.Now())
	require.NoError(t, err)
	calendar, err := d.Calendar()
	require.NoError(t, err)
	return tables, calendar
}

func TestARowIsInsertedOnceAndOnlyAfterADueFence(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		tables, calendar := createDaily(t, db, "UTC")
		today := calendar.Period(time.Now())
		require.NoError(t, tables.InsertPeriod(t.Context(), store.NewPeriodRow(calendar, today)))
		db.Admin.MustExec("UPDATE id_alloc SET max_id = 7")
		require.NoError(t, tables.InsertPeriod(t.Context(), store.NewPeriodRow(calendar, today)))
		assert.Equal(t, []int64{7}, column[int64](t, db, "SELECT max_id FROM id_alloc"))

		assert.ErrorContains(t, tables.InsertPeriod(t.Context(), store.NewPeriodRow(calendar, today.Add(4))), "check both clocks")
		db.Admin.MustExec("UPDATE id_server SET server = 'the old primary'")
		require.ErrorIs(t, tables.InsertPeriod(t.Context(), store.NewPeriodRow(calendar, today.Add(1))), store.ErrOtherServer)
		assert.Len(t, column[int64](t, db, "SELECT max_id FROM id_alloc"), 1)
	})
}

// The fence here is the test's own transaction, so that it can be held open. It
// has read id_alloc before the row comes, and so does not move it.
func TestARowCannotSlipPastAFence(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		_, calendar := createDaily(t, db, "UTC")
		proxy := rig.NewProxy(t, db.Config.Addr)
		inserting, fencing := make(chan struct{}), make(chan struct{})
		var once sync.Once
		proxy.FilterRequests(func(data []byte) []byte {
			if bytes.Contains(data, []byte("INSERT INTO id_alloc")) {
				once.Do(func() { close(inserting); <-fencing })
			}
			return data
		})
		tables, err := mysqlstore.Open(proxy.Config(db), mysqlstore.Options{})
		require.NoError(t, err)
		defer tables.Close()
		// Under READ COMMITTED, an INSERT … SELECT locks only what it is told to.
		tables.DB().SetMaxOpenConns(1)
		tables.DB().MustExec("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")

		row, inserted := store.NewPeriodRow(calendar, calendar.Period(time.Now())), make(chan error, 1)
		go func() { inserted <- tables.InsertPeriod(t.Context(), row) }()
		<-inserting
		fence := db.Admin.MustBegin()
		fence.MustExec("UPDATE id_server SET fences = fences + 1, fenced_at = UNIX_TIMESTAMP()")
		close(fencing)
		for len(inserted) == 0 && db.Running(t, "INSERT INTO id_alloc %") == 0 {
			time.Sleep(2 * time.Millisecond)
		}
		require.NoError(t, fence.Commit())

		require.ErrorIs(t, <-inserted, store.ErrOtherServer)
		require.NoError(t, tables.InsertPeriod(t.Context(), row))
		assert.Greater(t, column[int](t, db, "SELECT max_id FROM id_alloc")[0], defaultGap)
	})
}
