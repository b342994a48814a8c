package store_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

// No call here has time for a dial and a statement.
func TestAPoolGetsAConnectionThatTakesLongerThanAnyCall(t *testing.T) {
	const roundTrip = 300 * time.Millisecond
	server := rig.Shared(t)
	proxy := rig.NewProxy(t, server.Addr)
	db, err := mysqlstore.Open(proxy.Config(server.NewDatabase(t)), mysqlstore.Options{Timeout: time.Minute})
	require.NoError(t, err)
	defer db.Close()
	proxy.Latency(roundTrip)
	require.Eventually(t, func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 5*roundTrip/2)
		defer cancel()
		return db.DB().PingContext(ctx) == nil
	}, 30*time.Second, 4*roundTrip)
}
