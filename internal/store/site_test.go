package store_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	_ "github.com/idalloc/idalloc/internal/testkit/seeded"
)

func rowAt(maxID, increment int64) sequence.Row {
	row := sequence.NewRow("s")
	row.MaxID, row.IncrementBy, row.Fallback = maxID, increment, sequence.FallbackNone
	return row
}

func TestTheLastSiteEndsBelowFallbackIDs(t *testing.T) {
	require.Less(t, store.Site{Shared: true, Number: store.MaxFurtherSites}.End(), int64(sequence.FallbackFloor))
	require.Less(t, int64(sequence.StepLimit*store.MaxIncrementAboveSites), int64(store.FurtherSitesEnd-store.FurtherSitesStart))
}

func TestAReservationThatASiteAllowsHasOnlyItsOwnNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		site := store.Site{Shared: true, Number: rapid.Int64Range(0, 2).Draw(t, "site")}
		edge := rapid.SampledFrom([]int64{site.Start(), site.End(), store.FurtherSitesEnd}).Draw(t, "edge")
		increment := rapid.SampledFrom([]int64{1, -1, 2, -2, 1000, -1000, 2000, -2000}).Draw(t, "increment")
		before := rowAt(edge+rapid.Int64Range(-3, 3).Draw(t, "offset"), increment)
		taken, after := before.Take(rapid.SampledFrom([]int64{1, 2, sequence.StepLimit}).Draw(t, "n"))
		if !site.Allows(before) || !site.Allows(after) {
			return
		}
		low, high := min(taken.First, taken.Last()), max(taken.First, taken.Last())
		if site.Further() {
			require.True(t, low >= site.Start() && high < site.End(), taken)
		} else {
			require.True(t, high < store.FurtherSitesStart || low >= store.FurtherSitesEnd, taken)
		}
	})
}

func TestPlaceStartsInTheRangeAndOnTheIncrement(t *testing.T) {
	site := store.Site{Shared: true, Number: 2}
	for _, c := range []struct{ maxID, increment, want int64 }{
		{1, 1, 3_100_000_000_000_000},
		{1, 2, 3_100_000_000_000_001},
		{-7, 10, 3_100_000_000_000_003},
		{math.MinInt64, 10, 3_100_000_000_000_002},
		{3_100_000_000_000_500, 1, 3_100_000_000_000_500},
	} {
		placed, err := site.Place(rowAt(c.maxID, c.increment))
		require.NoError(t, err)
		require.Equal(t, c.want, placed.MaxID)
		require.Equal(t, sequence.Int(site.Start()), placed.MinValue)
		require.NoError(t, placed.Validate())
	}
	bounded, narrow := rowAt(1, 1), rowAt(1, 1)
	bounded.MaxValue, narrow.ColumnMax = sequence.Int(math.MaxInt64), sequence.Int(math.MaxInt32)
	for _, row := range []sequence.Row{bounded, narrow, rowAt(-1, -1), rowAt(site.End(), 1), rowAt(1, math.MaxInt64)} {
		_, err := site.Place(row)
		require.ErrorIs(t, err, sequence.ErrInvalid)
		onFirst, err := store.Site{Shared: true}.Place(row)
		require.NoError(t, err)
		require.Equal(t, row, onFirst)
	}
}

func TestAFenceThatWouldLeaveTheRangeUsesTheSequenceUp(t *testing.T) {
	first, further := store.Site{Shared: true}, store.Site{Shared: true, Number: 1}
	for _, c := range []struct {
		site store.Site
		row  sequence.Row
	}{
		{first, rowAt(first.End()-10, 1)},
		{first, rowAt(1, 10_000_000_000)},
		{first, rowAt(store.FurtherSitesEnd+10, -1)},
		{further, rowAt(further.End()-10, 3)},
		{further, rowAt(further.End(), 1)},
	} {
		_, moved := c.row.Take(350_000)
		fenced := c.site.Confine(c.row, moved)
		require.NoError(t, fenced.Validate())
		require.True(t, c.site.Allows(fenced), c.row)
		_, next := fenced.Take(1)
		require.False(t, c.site.Allows(next), c.row)
	}
	_, moved := rowAt(further.Start(), 1).Take(350_000)
	require.Equal(t, moved, further.Confine(rowAt(further.Start(), 1), moved))
}
