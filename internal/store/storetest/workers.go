package storetest

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// lease takes the oldest worker, as a process would.
func (f Fixture) lease(t *testing.T) store.Worker {
	t.Helper()
	free, now, err := f.Store.OldestWorker(t.Context())
	require.NoError(t, err)
	require.WithinDuration(t, time.Now(), now, time.Minute)
	taken := store.Worker{ID: free.ID, Until: now.Unix() + store.LeaseSpan, Token: sequence.NewToken(), Holder: "host:1"}
	matches(t, true)(f.Store.SwapWorker(t.Context(), free, taken))
	matches(t, false)(f.Store.SwapWorker(t.Context(), free, taken))
	return taken
}

func (f Fixture) worker(t *testing.T, id int64) store.Worker {
	t.Helper()
	worker, _, err := f.Store.Worker(t.Context(), id)
	require.NoError(t, err)
	return worker
}

func testWorkers(t *testing.T, f Fixture) {
	require.Equal(t, store.Worker{ID: 1}, f.worker(t, 1))
	require.Equal(t, store.Worker{ID: store.MaxWorker}, f.worker(t, store.MaxWorker))
	_, _, err := f.Store.Worker(t.Context(), 0)
	require.Error(t, err, "worker 0 is never leased")

	for range 20 {
		require.GreaterOrEqual(t, f.lease(t).ID, int64(512), "Leaf and vesta may be using the lower ones")
	}
	taken := f.lease(t)
	require.Equal(t, taken, f.worker(t, taken.ID))
	require.NotEqual(t, taken.ID, f.lease(t).ID)

	released := store.Worker{ID: taken.ID, Until: taken.Until - 7000, Holder: taken.Holder}
	stranger, stale := taken, taken
	stranger.Token++
	stale.Until--
	matches(t, false)(f.Store.SwapWorker(t.Context(), stranger, released))
	matches(t, false)(f.Store.SwapWorker(t.Context(), stale, released))
	matches(t, true)(f.Store.SwapWorker(t.Context(), taken, taken))
	matches(t, true)(f.Store.SwapWorker(t.Context(), taken, released))
	require.Equal(t, released, f.worker(t, taken.ID))
}

func testFenceAfterFailover(t *testing.T, f Fixture) {
	ctx := t.Context()
	plain := f.put(t, "plain", nil)
	odd := f.put(t, "odd", func(r *sequence.Row) { r.IncrementBy, r.FailoverGap = 2, sequence.Int(50) })
	down := f.put(t, "down", func(r *sequence.Row) { r.IncrementBy, r.MaxID, r.Step, r.MaxStep = -1, -1, 10, 10 })
	small := f.put(t, "small", func(r *sequence.Row) { r.MaxValue = sequence.Int(10_000) })
	wheel := f.put(t, "wheel", func(r *sequence.Row) { r.MaxValue, r.Cycle = sequence.Int(10_000), true })
	wrapping := f.put(t, "wrapping", func(r *sequence.Row) { r.MaxID, r.MaxValue, r.Cycle = 9991, sequence.Int(10_000), true })
	taken := f.lease(t)
	matches(t, false)(f.Store.Fence(ctx, store.Fence{}))

	f.FailOver()
	_, err := f.Store.Check(ctx)
	require.ErrorIs(t, err, store.ErrOtherServer)
	_, err = f.Store.Get(ctx, "plain")
	require.ErrorIs(t, err, store.ErrOtherServer)
	_, err = f.Store.GetMany(ctx, []string{"plain"})
	require.ErrorIs(t, err, store.ErrOtherServer)
	_, _, err = f.Store.OldestWorker(ctx)
	require.ErrorIs(t, err, store.ErrOtherServer)
	_, err = f.Store.Get(ctx, "missing")
	require.ErrorIs(t, err, store.ErrOtherServer)
	_, _, err = f.Store.Peek(ctx, "missing")
	require.ErrorIs(t, err, store.ErrOtherServer)
	_, err = f.Store.GetMany(ctx, []string{"missing"})
	require.ErrorIs(t, err, store.ErrOtherServer)
	names, err := f.Store.Names(ctx, "plain")
	require.NoError(t, err)
	require.Equal(t, []string{"plain"}, names)
	_, next := plain.Take(1)
	matches(t, false)(f.Store.Swap(ctx, plain, next))
	_, matched, err := f.Store.Advance(ctx, sequence.Advance{Row: plain, Count: 1, Lowest: 1, Highest: 10})
	matches(t, false)(matched, err)
	matches(t, false)(f.Store.SwapWorker(ctx, taken, taken))

	matches(t, true)(f.Store.Fence(ctx, store.Fence{}))
	matches(t, false)(f.Store.Fence(ctx, store.Fence{}))
	for before, gap := range map[sequence.Row]int64{plain: 1e11, odd: 50, down: 1_000_000, small: 100, wheel: 100} {
		after := f.get(t, before.Name)
		distance := after.MaxID - before.MaxID
		require.Zero(t, distance%before.IncrementBy, before.Name)
		require.InDelta(t, 1.5*float64(gap), distance/before.IncrementBy, 0.5*float64(gap), before.Name)
		require.Equal(t, before.Generation, after.Generation, before.Name)
	}
	require.InDelta(t, 141, f.get(t, "wrapping").MaxID, 50)
	require.NotEqual(t, wrapping.Generation, f.get(t, "wrapping").Generation)
	fenced := f.worker(t, taken.ID)
	require.Zero(t, fenced.Token)
	require.Equal(t, taken.Until+3600+300, fenced.Until)
	oldest, _, err := f.Store.OldestWorker(ctx)
	require.NoError(t, err)
	require.GreaterOrEqual(t, oldest.Until, taken.Until+300, "no worker may be leased for two hours")
}

func testFenceAfterRewind(t *testing.T, f Fixture) {
	taken := f.lease(t)
	matches(t, false)(f.Store.Fence(t.Context(), store.Fence{Rewound: taken}))

	taken.Until += 86_400
	matches(t, true)(f.Store.Fence(t.Context(), store.Fence{Rewound: taken}))
	matches(t, false)(f.Store.Fence(t.Context(), store.Fence{Rewound: taken}))
	oldest, _, err := f.Store.OldestWorker(t.Context())
	require.NoError(t, err)
	require.Greater(t, oldest.Until, taken.Until, "other lost leases may reach as far as this one")
}

func testManualFence(t *testing.T, f Fixture) {
	f.put(t, "plain", nil)
	matches(t, true)(f.Store.Fence(t.Context(), store.Fence{Manual: true, Skip: 1000}))
	require.InDelta(t, 1501, f.get(t, "plain").MaxID, 500)

	matches(t, true)(f.Store.Fence(t.Context(), store.Fence{Manual: true, Skip: math.MaxInt64}))
	require.EqualValues(t, sequence.FallbackFloor, f.get(t, "plain").MaxID, "no skip may enter the fallback ranges")
}

// Neighbours that move equally far are moved by one statement, which must take in no other row.
func testFenceOfManyRows(t *testing.T, f Fixture) {
	var rows []sequence.Row
	for i := range 90 {
		rows = append(rows, f.put(t, fmt.Sprintf([]string{"t%02d", "T%02d"}[i%2], i), func(r *sequence.Row) {
			switch r.MaxID = int64(1 + 1000*i); {
			case i == 25:
				r.MaxValue = sequence.Int(r.MaxID - 1)
			case i == 50:
				r.MaxID = sequence.FallbackFloor - 5
			case i > 55:
				r.IncrementBy = -3
			}
		}))
	}
	fence := store.Fence{Manual: true, Skip: 1}
	matches(t, true)(f.Store.Fence(t.Context(), fence))
	for _, before := range rows {
		require.Equal(t, fence.MoveRow(before, 0), f.get(t, before.Name))
	}
}
