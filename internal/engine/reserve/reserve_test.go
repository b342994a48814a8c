package reserve_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/segment"
)

// A fixture is one process's state, and a store that notes its calls.
type fixture struct {
	*memstore.Store
	t     *testing.T
	state reserve.State
	calls []string
	// advance, if set, stands in for the store's.
	advance func(sequence.Advance) (int64, bool, error)
}

func newFixture(t *testing.T, edit func(*sequence.Row)) *fixture {
	row := sequence.NewRow("s")
	edit(&row)
	row.HadFallback = row.SharesIDSpace()
	f := &fixture{Store: memstore.New(1), t: t, state: reserve.State{Row: row}}
	f.Put(row)
	return f
}

func plain(*sequence.Row) {}

func (f *fixture) Get(ctx context.Context, name string) (sequence.Row, error) {
	f.calls = append(f.calls, "get")
	return f.Store.Get(ctx, name)
}

func (f *fixture) Advance(ctx context.Context, advance sequence.Advance) (int64, bool, error) {
	if f.calls = append(f.calls, "advance"); f.advance != nil {
		return f.advance(advance)
	}
	return f.Store.Advance(ctx, advance)
}

func (f *fixture) Swap(ctx context.Context, old, next sequence.Row) (bool, error) {
	f.calls = append(f.calls, "swap")
	return f.Store.Swap(ctx, old, next)
}

func (f *fixture) change(edit func(*sequence.Row)) {
	f.Edit(func(s *memstore.State) {
		row := s.Rows["s"]
		edit(&row)
		s.Rows["s"] = row
	})
}

func (f *fixture) try() (reserve.Result, error) {
	f.calls = nil
	return f.state.Reserve(f.t.Context(), f, reserve.Exactly(10))
}

func (f *fixture) reserve(wantCalls ...string) reserve.Result {
	f.t.Helper()
	result, err := f.try()
	require.NoError(f.t, err)
	require.Equal(f.t, wantCalls, f.calls)
	return result
}

func tenFrom(first int64) segment.Segment {
	return segment.Segment{First: first, Increment: 1, Count: 10}
}

func TestAReservationIsOneWriteWhereverOthersHaveMovedTheCounter(t *testing.T) {
	f := newFixture(t, plain)
	require.Equal(t, reserve.Result{Segment: tenFrom(1)}, f.reserve("advance"))
	f.change(func(r *sequence.Row) { r.MaxID = 500 })
	require.Equal(t, reserve.Result{Segment: tenFrom(500)}, f.reserve("advance"))
}

func TestADescendingOrNegativeSequenceTakesOneWriteToo(t *testing.T) {
	for _, c := range []struct{ start, increment, movedTo int64 }{{-1, -1, -500}, {9000, -3, 6000}, {-9000, 2, -5000}} {
		f := newFixture(t, func(r *sequence.Row) {
			r.MaxID, r.IncrementBy, r.MinValue, r.MaxValue = c.start, c.increment, sequence.Int(-9000), sequence.Int(9000)
		})
		f.reserve("advance")
		f.change(func(r *sequence.Row) { r.MaxID = c.movedTo })
		require.Equal(t, segment.Segment{First: c.movedTo, Increment: c.increment, Count: 10}, f.reserve("advance").Segment)

		f.change(func(r *sequence.Row) { r.MaxID, r.HighWater.Valid = c.start, false })
		require.True(t, f.reserve("advance", "get", "swap", "advance").Skipped, "a rewound counter is noticed")
	}
}

func TestTheLastSegmentIsShortAndOnlyAReadSaysExhausted(t *testing.T) {
	f := newFixture(t, func(r *sequence.Row) { r.MaxValue = sequence.Int(13) })
	f.reserve("advance")
	require.EqualValues(t, 3, f.reserve("swap").Count)
	_, err := f.try()
	require.ErrorIs(t, err, sequence.ErrExhausted)
	f.change(func(r *sequence.Row) { r.MaxValue = sequence.Int(100) })
	require.Equal(t, tenFrom(14), f.reserve("get", "advance").Segment)
}

func TestARestartVoidsEarlierNumbersOnce(t *testing.T) {
	f := newFixture(t, plain)
	f.reserve("advance")
	f.change(func(r *sequence.Row) { r.MaxID, r.HighWater, r.Generation = 1, sequence.Int(0), r.Generation+1 })
	require.Equal(t, reserve.Result{Segment: tenFrom(1), Voided: true}, f.reserve("advance", "get", "advance"))
	require.False(t, f.reserve("advance").Voided)
}

func TestARewoundCounterSkipsItsGapFromTheLastNumberReserved(t *testing.T) {
	f := newFixture(t, func(r *sequence.Row) { r.FailoverGap = sequence.Int(1000) })
	f.reserve("advance")
	f.reserve("advance")
	f.change(func(r *sequence.Row) { r.MaxID, r.HighWater = 11, sequence.Int(10) })
	result := f.reserve("advance", "get", "swap", "advance")
	require.True(t, result.Skipped && result.Voided)
	require.InDelta(t, 21+1500, result.First, 500)
}

func TestAUselessAdvanceIsNotTriedAgain(t *testing.T) {
	for name, advance := range map[string]func(sequence.Advance) (int64, bool, error){
		"no answer":         func(sequence.Advance) (int64, bool, error) { return 0, true, nil },
		"impossible answer": func(a sequence.Advance) (int64, bool, error) { return a.Lowest + a.Count - 1, true, nil },
	} {
		f := newFixture(t, plain)
		f.advance = advance
		require.Equal(t, tenFrom(1), f.reserve("advance", "get", "swap").Segment, name)
		require.Equal(t, tenFrom(11), f.reserve("swap").Segment, name)
	}
}

func TestWritesThatKeepMissingAreAFailure(t *testing.T) {
	f := newFixture(t, plain)
	f.advance = func(sequence.Advance) (int64, bool, error) { return 0, false, nil }
	_, err := f.try()
	require.ErrorContains(t, err, "send locking reads to the primary")
	require.Equal(t, store.Down, store.Classify(err))
}

func TestLosingToOtherNodesIsAFailureOnlyIfNobodyWins(t *testing.T) {
	f, wins := newFixture(t, plain), 5
	f.advance = func(sequence.Advance) (int64, bool, error) {
		if wins--; wins >= 0 {
			f.change(func(r *sequence.Row) { r.MaxID += 10 })
		}
		return 0, false, store.ErrConflict
	}
	_, err := f.try()
	require.ErrorIs(t, err, store.ErrConflict)
	require.Equal(t, -1, wins)
}

func TestASequenceThatHasGoneOverToTimeGivesNoNumbers(t *testing.T) {
	f := newFixture(t, plain)
	f.change(func(r *sequence.Row) { r.Kind = sequence.KindSnowflake })
	_, err := f.try()
	require.ErrorIs(t, err, sequence.ErrByTime)
	f.change(func(r *sequence.Row) { r.Kind = sequence.KindSegments })
	require.Equal(t, tenFrom(1), f.reserve("get", "advance").Segment)
}
