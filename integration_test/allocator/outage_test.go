package allocator_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

const outageRows = `INSERT INTO id_alloc (biz_tag, step, max_step, max_value) VALUES
	('orders', 500, 500, NULL), ('idle', 100, 100, NULL), ('bounded', 1, 1, 1000)`

func TestServerStoppedUnderLoad(t *testing.T) {
	t.Parallel()
	server := rig.Start(t, rig.Options{})
	rideOut(t, migrated(t, server, outageRows).DSN, func() { server.Stop(t) }, func() { server.Start(t) })
}

func TestConnectionSilentUnderLoad(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	proxy := rig.NewProxy(t, server.Addr)
	rideOut(t, proxy.DSN(migrated(t, server, outageRows)), proxy.Silence, proxy.Heal)
}

func rideOut(t *testing.T, dsn string, cut, mend func()) {
	ids := open(t, dsn)
	orders, idle, bounded := openSequence(t, ids, "orders"), openSequence(t, ids, "idle"), openSequence(t, ids, "bounded")
	require.EqualValues(t, 1, next(t, idle))

	ctx, stop := context.WithCancel(t.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	var latest atomic.Int64
	drawn := make([][]int64, 4)
	for i := range drawn {
		load.Go(func() {
			for pace := time.Tick(time.Millisecond); ctx.Err() == nil; <-pace {
				id, err := orders.Next(t.Context())
				if !assert.NoError(t, err) {
					return
				}
				drawn[i] = append(drawn[i], id)
				latest.Store(id)
			}
		})
	}
	await := func(what string, limit time.Duration, holds func(int64) bool) {
		require.Eventually(t, func() bool { return holds(latest.Load()) }, limit, time.Millisecond, what)
	}

	await("numbers", time.Minute, func(id int64) bool { return id > 1000 })
	cut()
	await("snowflake IDs", time.Minute, isFallback)
	for want := int64(2); want <= 100; want++ {
		require.Equal(t, want, next(t, idle), "buffered numbers come first")
	}
	require.True(t, isFallback(next(t, idle)))
	_, err := bounded.Next(t.Context())
	require.ErrorIs(t, err, allocator.ErrUnavailable)
	require.NotEmpty(t, ids.Stats().Database.Cause)

	mend()
	await("numbers again", 5*time.Second, func(id int64) bool { return !isFallback(id) })
	stop()
	load.Wait()
	requireDistinct(t, slices.Concat(drawn...))
	require.False(t, isFallback(next(t, idle)))
	require.Less(t, next(t, bounded), int64(10))
}
