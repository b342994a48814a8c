package reserve_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/segment"
)

func storeWith(edit func(*sequence.Row)) *memstore.Store {
	db, row := memstore.New(1), sequence.NewRow("s")
	edit(&row)
	db.Put(row)
	return db
}

func used(r *sequence.Row) { r.HadFallback = true }

func rangeOfTen(t *testing.T, db store.Store) (segment.Segment, error) {
	state := reserve.State{Row: sequence.Row{Name: "s"}}
	result, err := state.ReserveRange(t.Context(), db, reserve.Exactly(10))
	return result.Segment, err
}

func TestRangesFollowEachOther(t *testing.T) {
	for name, c := range map[string]struct {
		edit          func(*sequence.Row)
		first, second int64
	}{
		"plain":          {used, 1, 11},
		"never used":     {func(*sequence.Row) {}, 1, 11},
		"by 5":           {func(r *sequence.Row) { r.IncrementBy, r.MaxID = 5, 3 }, 3, 53},
		"descending":     {func(r *sequence.Row) { r.IncrementBy, r.MaxID = -2, -1 }, -1, -21},
		"across zero":    {func(r *sequence.Row) { r.MaxID = -4 }, -4, 6},
		"to the bound":   {func(r *sequence.Row) { r.MaxValue = sequence.Int(20) }, 1, 11},
		"to int64's end": {func(r *sequence.Row) { r.Fallback, r.MaxID = sequence.FallbackNone, math.MaxInt64-19 }, math.MaxInt64 - 19, math.MaxInt64 - 9},
		"a whole gap":    {func(r *sequence.Row) { r.Step, r.FailoverGap = 1, sequence.Int(10) }, 1, 11},
		"a whole step":   {func(r *sequence.Row) { r.Step, r.FailoverGap = 10, sequence.Int(1) }, 1, 11},
		"with no gap":    {func(r *sequence.Row) { r.Step, r.FailoverGap = 1, sequence.Int(0) }, 1, 11},
		"a whole cycle":  {func(r *sequence.Row) { r.MaxValue, r.Cycle = sequence.Int(10), true }, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			db := storeWith(c.edit)
			row, err := db.Get(t.Context(), "s")
			require.NoError(t, err)
			for _, first := range []int64{c.first, c.second} {
				taken, err := rangeOfTen(t, db)
				require.NoError(t, err)
				require.Equal(t, segment.Segment{First: first, Increment: row.IncrementBy, Count: 10}, taken)
			}
		})
	}
}

func TestARefusalReservesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*sequence.Row)
		want error
	}{
		"too few":           {func(r *sequence.Row) { r.MaxValue = sequence.Int(9) }, sequence.ErrExhausted},
		"into fallback IDs": {func(r *sequence.Row) { r.MaxID = sequence.FallbackFloor - 9 }, sequence.ErrExhausted},
		"across a wrap":     {func(r *sequence.Row) { r.MaxID, r.MaxValue, r.Cycle = 95, sequence.Int(100), true }, sequence.ErrExhausted},
		"by time":           {func(r *sequence.Row) { r.Kind = sequence.KindSnowflake }, reserve.ErrNoRanges},
		"beyond the gap":    {func(r *sequence.Row) { r.Step, r.MaxValue = 1, sequence.Int(999) }, reserve.ErrLongRange},
		"invalid":           {func(r *sequence.Row) { r.HighWater = sequence.Int(50) }, sequence.ErrInvalid},
	} {
		t.Run(name, func(t *testing.T) {
			db := storeWith(c.edit)
			before, err := db.Get(t.Context(), "s")
			require.NoError(t, err)
			_, err = rangeOfTen(t, db)
			require.ErrorIs(t, err, c.want)
			after, err := db.Get(t.Context(), "s")
			require.NoError(t, err)
			require.Equal(t, before, after)
		})
	}
}

func TestAnOutageIsAnError(t *testing.T) {
	db, down := storeWith(used), errors.New("down")
	db.Edit(func(s *memstore.State) { s.Failure = down })
	_, err := rangeOfTen(t, db)
	require.ErrorIs(t, err, down)
}

// busy lets another process reserve one number after each read.
type busy struct{ store.Store }

func (b busy) Get(ctx context.Context, name string) (sequence.Row, error) {
	row, err := b.Store.Get(ctx, name)
	if err == nil {
		_, next := row.Take(1)
		_, err = b.Swap(ctx, row, next)
	}
	return row, err
}

func TestABusySequenceDoesNotStarveARange(t *testing.T) {
	taken, err := rangeOfTen(t, busy{storeWith(used)})
	require.NoError(t, err)
	require.Equal(t, segment.Segment{First: 2, Increment: 1, Count: 10}, taken)
}

// triggered answers an advance as MySQL does on a table with an UPDATE trigger.
type triggered struct{ store.Store }

func (s triggered) Advance(ctx context.Context, advance sequence.Advance) (int64, bool, error) {
	_, matched, err := s.Store.Advance(ctx, advance)
	return 0, matched, err
}

func TestAnUnansweredAdvanceIsAGap(t *testing.T) {
	taken, err := rangeOfTen(t, triggered{storeWith(used)})
	require.NoError(t, err)
	require.Equal(t, segment.Segment{First: 11, Increment: 1, Count: 10}, taken)
}
