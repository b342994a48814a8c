package numbers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

func TestAnUnusedSeriesAndSequenceHaveNumbersWhenTheDatabaseStalls(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	db, proxy := server.NewDatabase(t), rig.NewProxy(t, server.Addr)
	_, err := mysqlstore.Migrate(t.Context(), db.Config)
	require.NoError(t, err)
	createDaily(t, db, "UTC")
	noon := time.Now().UTC().Truncate(24 * time.Hour).Add(12 * time.Hour)
	p := startProcess(t, proxy.DSN(db), noon)
	p.so(t)
	orders, err := p.Ensure(t.Context(), "orders")
	require.NoError(t, err)
	require.NoError(t, p.Wait(t.Context()))

	proxy.Silence()
	defer proxy.Heal()
	require.Equal(t, []string{noon.Format("SO-20060102-") + "000001"}, p.draw(t, 1))
	id, err := orders.Next(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 1, id)
}
