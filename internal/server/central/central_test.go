package central_test

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/central"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/httpstore"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

// planted returns a service before one row, which is reserved through 100.
func planted(edit func(*sequence.Row)) (*central.Service, *memstore.Store, sequence.Row) {
	db, row := memstore.New(1), sequence.NewRow("s")
	edit(&row)
	row = row.ReservedThrough(100)
	db.Put(row)
	return central.New(db), db, row
}

func plain(*sequence.Row) {}

func stored(t *testing.T, db store.Store) sequence.Row {
	t.Helper()
	row, err := db.Get(t.Context(), "s")
	require.NoError(t, err)
	return row
}

func swapOf(old, next sequence.Row) httpstore.SwapRequest {
	return httpstore.SwapRequest{Row: httpstore.RowOf(old), Next: httpstore.CounterOf(next)}
}

func TestSwapsThatReserveNothingAreRefused(t *testing.T) {
	through := func(number int64) func(sequence.Row) sequence.Row {
		return func(r sequence.Row) sequence.Row { return r.ReservedThrough(number) }
	}
	restart := func(r sequence.Row) sequence.Row { r.Generation++; return r.ReservedThrough(1) }
	for name, c := range map[string]struct {
		define func(*sequence.Row)
		next   func(sequence.Row) sequence.Row
		advice string
	}{
		"back":             {plain, through(50), "only moves forward"},
		"in place":         {plain, through(100), "only moves forward"},
		"back, descending": {func(r *sequence.Row) { r.IncrementBy = -1 }, through(150), "only moves forward"},
		"off the grid":     {func(r *sequence.Row) { r.IncrementBy = 10 }, through(125), "whole increments"},
		"into fallbacks":   {plain, through(1 << 53), "fallback IDs"},
		"restart":          {plain, restart, "idalloc alter"},
		"early wrap":       {func(r *sequence.Row) { r.Cycle, r.MaxValue = true, sequence.Int(200) }, restart, "idalloc alter"},
		"hidden wrap":      {func(r *sequence.Row) { r.Cycle, r.MaxValue = true, sequence.Int(100) }, through(1), "cycle wraps"},
		"no high water":    {plain, func(r sequence.Row) sequence.Row { r.MaxID, r.HighWater.Valid = 1, false; return r }, "must follow high_water"},
		"forgets fallback": {plain, func(r sequence.Row) sequence.Row { r = r.ReservedThrough(200); r.HadFallback = false; return r }, "had_fallback"},
	} {
		service, db, row := planted(c.define)
		_, err := service.Swap(t.Context(), swapOf(row, c.next(row)))
		require.ErrorIs(t, err, central.ErrRefused, name)
		require.ErrorContains(t, err, c.advice, name)
		require.Equal(t, row, stored(t, db), name)
	}
}

func TestWritesAreJudgedByTheTrueRow(t *testing.T) {
	service, db, row := planted(plain)
	claimed := row
	claimed.Cycle, claimed.MaxValue = true, sequence.Int(100)
	_, wrapped := claimed.Take(1)
	reply, err := service.Swap(t.Context(), swapOf(claimed, wrapped))
	require.NoError(t, err)
	require.False(t, reply.Matched)
	require.Equal(t, row, stored(t, db))
}

func TestEveryHonestSwapPasses(t *testing.T) {
	random, passed := rand.New(rand.NewPCG(1, 2)), 0
	near := func() int64 {
		return []int64{0, sequence.FallbackFloor - 20, math.MaxInt64 - 20, math.MinInt64 + 20}[random.IntN(4)] + random.Int64N(41) - 20
	}
	db := memstore.New(1)
	service := central.New(db)
	for range 5000 {
		row := sequence.NewRow("s")
		row.MaxID, row.IncrementBy, row.Cycle = near(), []int64{1, -1, 3, -7, 1e18, math.MinInt64}[random.IntN(6)], random.IntN(2) == 0
		row.MinValue, row.MaxValue = sequence.Int(near()), sequence.Int(near())
		if random.IntN(2) == 0 {
			row.MinValue.Valid, row.MinValue.Int64 = false, 0
		}
		if random.IntN(2) == 0 {
			row.MaxValue.Valid, row.MaxValue.Int64 = false, 0
		}
		if row.Validate() != nil {
			continue
		}
		db.Put(row)
		for range 6 {
			taken, next := row.Take(1 + random.Int64N(15))
			if taken.Count == 0 {
				break
			}
			reply, err := service.Swap(t.Context(), swapOf(row, next))
			require.NoError(t, err, "%+v to %+v", row, next)
			require.True(t, reply.Matched)
			row, passed = next, passed+1
		}
	}
	require.Greater(t, passed, 5000)
}

func TestAdvanceStaysForwardAndInBounds(t *testing.T) {
	service, db, row := planted(func(r *sequence.Row) { r.MaxValue = sequence.Int(110) })
	advance := func(count int64) (httpstore.AdvanceReply, error) {
		return service.Advance(t.Context(), httpstore.AdvanceRequest{Row: httpstore.RowOf(row), Count: count, Lowest: math.MinInt64, Highest: math.MaxInt64})
	}
	for _, count := range []int64{0, -50, row.MaxStep + 1, math.MaxInt64} {
		_, err := advance(count)
		require.ErrorIs(t, err, central.ErrRefused, count)
	}
	reply, err := advance(11)
	require.NoError(t, err)
	require.False(t, reply.Matched)
	require.Equal(t, row, stored(t, db))

	reply, err = advance(10)
	require.NoError(t, err)
	require.Equal(t, httpstore.AdvanceReply{Matched: true, MaxID: 111}, reply)

	_, err = advance(111)
	require.ErrorContains(t, err, "use swap")
}

func TestOnlyItsTakerReleasesALease(t *testing.T) {
	db, now := memstore.New(1), time.Now().Unix()
	earlier := store.Worker{ID: 7, Until: now + 1000, Token: 1}
	db.Edit(func(state *memstore.State) { state.Workers[6] = earlier })
	granter, other := central.New(db), central.New(db)
	swap := func(service *central.Service, old, next store.Worker, key string) httpstore.SwapWorkerReply {
		reply, err := service.SwapWorker(t.Context(),
			httpstore.SwapWorkerRequest{Row: httpstore.WorkerOf(old), Next: httpstore.WorkerOf(next).Lease, ReleaseKey: key})
		require.NoError(t, err)
		return reply
	}
	taken, renewed := store.Worker{ID: 7, Until: now + 7200, Token: 2}, store.Worker{ID: 7, Until: now + 7300, Token: 2}
	key := swap(granter, earlier, taken, "").ReleaseKey
	require.Equal(t, key, swap(granter, taken, renewed, key).ReleaseKey)

	released := store.Worker{ID: 7, Until: now + 1300}
	require.False(t, swap(granter, renewed, released, "").Matched)
	require.False(t, swap(granter, renewed, released, "another key").Matched)
	require.False(t, swap(other, renewed, released, key).Matched)
	require.False(t, swap(granter, renewed, store.Worker{ID: 7, Until: now + 999}, key).Matched, "that time is the earlier holder's")
	require.True(t, swap(granter, renewed, released, key).Matched)
}

func TestLeasesAndFencesStayWithinReach(t *testing.T) {
	db, now := memstore.New(1), time.Now()
	service := central.New(db)
	for advice, next := range map[string]store.Worker{
		"no worker 0":       {ID: 0, Until: now.Unix()},
		"no worker 1024":    {ID: 1024, Until: now.Unix()},
		"give Unix seconds": {ID: 1, Until: now.UnixMilli()},
		"255 characters":    {ID: 1, Until: now.Unix(), Holder: strings.Repeat("x", 256)},
		"control character": {ID: 1, Until: now.Unix(), Holder: "a\nb"},
	} {
		_, err := service.SwapWorker(t.Context(), httpstore.SwapWorkerRequest{Row: httpstore.Worker{Worker: next.ID}, Next: httpstore.WorkerOf(next).Lease})
		require.ErrorIs(t, err, central.ErrRefused, advice)
		require.ErrorContains(t, err, advice)
	}
	_, err := service.Fence(t.Context(), httpstore.FenceRequest{Rewound: &httpstore.Rewound{Worker: 1, Until: now.UnixMilli()}})
	require.ErrorIs(t, err, central.ErrRefused)
	reply, err := service.Fence(t.Context(), httpstore.FenceRequest{})
	require.NoError(t, err)
	require.False(t, reply.Applied)
}

type lockedRow struct {
	store.Store
	waiting atomic.Int64
}

func (l *lockedRow) Get(ctx context.Context, name string) (sequence.Row, error) {
	if !strings.EqualFold(name, "locked") {
		return l.Store.Get(ctx, name)
	}
	l.waiting.Add(1)
	<-ctx.Done()
	return sequence.Row{}, ctx.Err()
}

func TestLockedRowTiesUpOneConnection(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		_, memory, _ := planted(plain)
		db := &lockedRow{Store: memory}
		service := central.New(db)
		ctx, cancel := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		defer callers.Wait()
		defer cancel()
		for _, name := range []string{"locked", "LOCKED", "locked", "Locked"} {
			callers.Go(func() { _, _ = service.Get(ctx, httpstore.GetRequest{BizTag: name}) })
		}
		synctest.Wait()
		require.EqualValues(t, 1, db.waiting.Load())
		_, err := service.Get(ctx, httpstore.GetRequest{BizTag: "s"})
		require.NoError(t, err)
	})
}
