package storetest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/segment"
)

func testGet(t *testing.T, f Fixture) {
	status, err := f.Store.Check(t.Context())
	require.NoError(t, err, "a fresh store is due no fence")
	require.NotZero(t, status.Installation)

	names := []string{"Orders", "订单", "cafe", "café", "😀", "😁", `a'b"c\d?`, "id_alloc", strings.Repeat("長", 128)}
	var rows []sequence.Row
	for _, name := range names {
		rows = append(rows, f.put(t, name, nil))
	}
	require.Equal(t, "Orders", f.get(t, "oRDERS").Name)
	_, err = f.Store.Get(t.Context(), "order")
	require.ErrorIs(t, err, store.ErrNotFound)

	found, err := f.Store.GetMany(t.Context(), append(names, "missing"))
	require.NoError(t, err)
	require.ElementsMatch(t, rows, found)

	byTime := f.put(t, "by time", func(r *sequence.Row) {
		r.Kind, r.ColumnMin, r.ColumnMax = sequence.KindSnowflake53, sequence.Int(0), sequence.Int(1<<60)
	})
	peeked, locked, err := f.Store.Peek(t.Context(), "By Time")
	require.NoError(t, err)
	require.False(t, locked)
	require.Equal(t, byTime, peeked)
}

func testNames(t *testing.T, f Fixture) {
	for _, name := range []string{"t_1", "T_2", "tx3", "t%4", "u"} {
		f.put(t, name, nil)
	}
	for prefix, want := range map[string][]string{"t_": {"t_1", "T_2"}, "t%": {"t%4"}, "": {"t_1", "T_2", "tx3", "t%4", "u"}, "v": nil} {
		names, err := f.Store.Names(t.Context(), prefix)
		require.NoError(t, err)
		require.ElementsMatch(t, want, names, "prefix %q", prefix)
	}
}

func testCreate(t *testing.T, f Fixture) {
	_, err := f.Store.Create(t.Context(), "orders")
	require.NoError(t, err)
	row, want := f.get(t, "orders"), sequence.NewRow("orders")
	want.Generation, want.HadFallback = row.Generation, true
	require.Equal(t, want, row)

	_, next := row.Take(5)
	matches(t, true)(f.Store.Swap(t.Context(), row, next))
	_, err = f.Store.Create(t.Context(), "ORDERS")
	require.NoError(t, err)
	require.Equal(t, next, f.get(t, "orders"), "creating it again must change nothing")

	f.FailOver()
	_, err = f.Store.Create(t.Context(), "late")
	require.ErrorIs(t, err, store.ErrOtherServer)
	matches(t, true)(f.Store.Fence(t.Context(), store.Fence{}))
	_, err = f.Store.Get(t.Context(), "late")
	require.ErrorIs(t, err, store.ErrNotFound)
}

func testKind(t *testing.T, f Fixture) {
	known := f.put(t, "s", nil)
	byTime := known
	byTime.Kind = sequence.KindSnowflake
	f.Put(byTime)
	_, next := known.Take(1)
	matches(t, false)(f.Store.Swap(t.Context(), known, next))

	known.Kind = "" // as a remote client sends it
	matches(t, true)(f.Store.Swap(t.Context(), known, next))
}

func testAdvance(t *testing.T, f Fixture) {
	row := f.put(t, "s", func(r *sequence.Row) { r.IncrementBy, r.MaxID = 5, 100 })
	advance := func(lowest, highest int64) (int64, bool) {
		maxID, matched, err := f.Store.Advance(t.Context(), sequence.Advance{Row: row, Count: 3, Lowest: lowest, Highest: highest})
		require.NoError(t, err)
		return maxID, matched
	}
	maxID, matched := advance(100, 100)
	require.True(t, matched)
	require.EqualValues(t, 115, maxID)
	require.Equal(t, row.ReservedThrough(110), f.get(t, "s"))

	for _, bounds := range [][2]int64{{116, 1000}, {1, 114}} {
		_, matched = advance(bounds[0], bounds[1])
		require.False(t, matched, "max_id 115 is outside %v", bounds)
	}
	maxID, _ = advance(1, 1000)
	require.EqualValues(t, 130, maxID, "the caller's stale counter must not matter")

	for _, c := range []struct{ start, increment int64 }{{-1, -2}, {-math.MaxInt64 + 6, -2}, {500, -2}, {-500, 2}} {
		row := f.put(t, fmt.Sprint("from ", c.start), func(r *sequence.Row) {
			r.MaxID, r.IncrementBy, r.MinValue, r.MaxValue = c.start, c.increment, sequence.Int(math.MinInt64), sequence.Int(500)
		})
		advance, err := row.NewAdvance(3)
		require.NoError(t, err)
		maxID, matched, err := f.Store.Advance(t.Context(), advance)
		require.NoError(t, err)
		require.True(t, matched)
		require.Equal(t, c.start+3*c.increment, maxID)
		require.Equal(t, row.ReservedThrough(c.start+2*c.increment), f.get(t, row.Name))
	}
}

func testSwap(t *testing.T, f Fixture) {
	row := f.put(t, "s", func(r *sequence.Row) {
		r.IncrementBy, r.MaxID, r.MinValue, r.MaxValue, r.Cycle = -2, 1, sequence.Int(-4), sequence.Int(4), true
	})
	_, first := row.Take(10)
	matches(t, true)(f.Store.Swap(t.Context(), row, first))
	matches(t, false)(f.Store.Swap(t.Context(), row, first))
	require.Equal(t, first, f.get(t, "s"))

	taken, wrapped := first.Take(2)
	require.Equal(t, segment.Segment{First: 4, Increment: -2, Count: 2}, taken)
	matches(t, true)(f.Store.Swap(t.Context(), first, wrapped))
	require.Equal(t, wrapped, f.get(t, "s"))
}

func testDefinitionGuard(t *testing.T, f Fixture) {
	for column, change := range map[string]func(*sequence.Row){
		"generation":   func(r *sequence.Row) { r.Generation++ },
		"step":         func(r *sequence.Row) { r.Step++ },
		"max_step":     func(r *sequence.Row) { r.MaxStep++ },
		"increment_by": func(r *sequence.Row) { r.IncrementBy++ },
		"min_value":    func(r *sequence.Row) { r.MinValue = sequence.Int(0) },
		"max_value":    func(r *sequence.Row) { r.MaxValue = sequence.Int(99) },
		"cycle":        func(r *sequence.Row) { r.Cycle = true },
		"fallback":     func(r *sequence.Row) { r.Fallback = sequence.FallbackNone },
		"failover_gap": func(r *sequence.Row) { r.FailoverGap = sequence.Int(0) },
		"had_fallback": func(r *sequence.Row) { r.HadFallback = true },
	} {
		known := f.put(t, column, func(r *sequence.Row) { r.MaxValue = sequence.Int(1000) })
		changed := known
		change(&changed)
		f.Put(changed)

		_, next := known.Take(1)
		matches(t, false)(f.Store.Swap(t.Context(), known, next))
		_, matched, err := f.Store.Advance(t.Context(), sequence.Advance{Row: known, Count: 1, Lowest: 1, Highest: 10})
		matches(t, false)(matched, err)
		require.Equal(t, changed, f.get(t, column))
	}
}

func testEndsOfInt64(t *testing.T, f Fixture) {
	for name, c := range map[string]struct{ start, increment, count, last int64 }{
		"top":    {math.MaxInt64 - 4, 1, 5, math.MaxInt64},
		"bottom": {math.MinInt64 + 4, -1, 5, math.MinInt64},
		"leaps":  {1, 1e18, 10, 9e18 + 1},
		"widest": {math.MaxInt64, math.MinInt64, 2, -1},
	} {
		acct := reserve.State{Row: f.put(t, name, func(r *sequence.Row) {
			r.MaxID, r.IncrementBy, r.Fallback = c.start, c.increment, sequence.FallbackNone
		})}
		var count, last int64
		for count < c.count {
			taken, err := acct.Reserve(t.Context(), f.Store, reserve.Exactly(2))
			require.NoError(t, err, name)
			count, last = count+taken.Count, taken.Last()
		}
		require.Equal(t, [2]int64{c.count, c.last}, [2]int64{count, last}, name)
		_, err := acct.Reserve(t.Context(), f.Store, reserve.Exactly(2))
		require.ErrorIs(t, err, sequence.ErrExhausted, name)
	}
}

func testConcurrentReservations(t *testing.T, f Fixture) {
	const clients, rounds, size = 4, 15, 7
	for name, increment := range map[string]int64{"up": 1, "down": -1} {
		row := f.put(t, name, func(r *sequence.Row) { r.IncrementBy, r.MaxID = increment, increment })
		firsts := make([]int64, clients*rounds)
		var wg sync.WaitGroup
		for client := range clients {
			wg.Go(func() {
				acct := reserve.State{Row: row}
				for round := range rounds {
					taken, err := acct.Reserve(t.Context(), f.Store, reserve.Exactly(size))
					assert.NoError(t, err)
					firsts[client*rounds+round] = taken.First * increment
				}
			})
		}
		wg.Wait()
		slices.Sort(firsts)
		for i, first := range firsts {
			require.EqualValues(t, 1+i*size, first, "%s: segments must tile the sequence", name)
		}
	}
}
