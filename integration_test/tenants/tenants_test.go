package tenants_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

const (
	tenants = 5000
	batches = tenants / store.MaxBatch
	// overhead allows for the statements of the lease and of listing names.
	overhead = 5
)

func TestATenantCostsAboutAKibibyteAndNoGoroutine(t *testing.T) {
	f := newFleet(t, rig.Shared(t), tenants)
	f.open(t, f.db.DSN)
	// The first tenants open the pool's connections, whose memory does not grow with their number.
	first, rest := f.names[:store.MaxBatch], f.names[store.MaxBatch:]
	f.draw(t, first, 1)
	before := measureFootprint()
	f.preload(t)
	f.draw(t, rest, 1)
	// Stacks are left out: the runtime keeps a varying number of them from goroutines that have ended.
	after := measureFootprint()
	assert.LessOrEqual(t, float64(after.heap-before.heap)/float64(len(rest)), 1.1*1024)
	assert.Less(t, after.goroutines-before.goroutines, 20)
}

func TestRowsAreReadInBatchesAndIdleOnesWhenNextUsed(t *testing.T) {
	f := newFleet(t, rig.Shared(t), tenants)
	f.open(t, f.db.DSN)
	assert.LessOrEqual(t, f.statements(t, func() { f.preload(t) }), batches+overhead)

	busy := f.names[:2*store.MaxBatch]
	f.draw(t, busy, 1)
	withBusy := f.statements(t, func() { f.heartbeat(t) })
	allIdle := f.statements(t, func() { f.heartbeat(t) })
	assert.LessOrEqual(t, allIdle, overhead)
	assert.Equal(t, 2, withBusy-allIdle)

	f.db.Admin.MustExec("DELETE FROM id_alloc WHERE biz_tag = ?", busy[0])
	dropped, err := f.ids.Sequence(t.Context(), busy[0])
	require.NoError(t, err)
	_, err = dropped.Next(t.Context())
	assert.ErrorIs(t, err, store.ErrNotFound)
	assert.Equal(t, []int64{2}, f.draw(t, busy[1:2], 1), "an unchanged row keeps its buffer")
}

func TestPreloadedTenantsFallBack(t *testing.T) {
	f := newFleet(t, rig.Shared(t), tenants)
	proxy := rig.NewProxy(t, f.server.Addr)
	f.open(t, proxy.DSN(f.db))
	f.preload(t)
	proxy.Cut()
	for _, id := range f.draw(t, f.names, 1) {
		require.Greater(t, id, int64(sequence.FallbackFloor))
	}
}
