package sequence_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
)

func rowWith(edit func(*sequence.Row)) sequence.Row {
	row := sequence.NewRow("s")
	edit(&row)
	row.HadFallback = row.SharesIDSpace()
	return row
}

func sixDigits(r *sequence.Row) { r.MaxID, r.MaxValue = 100_000, sequence.Int(999_999) }

func TestGapsAndSizes(t *testing.T) {
	for name, c := range map[string]struct {
		edit                    func(*sequence.Row)
		gap, limit, fittingStep int64
	}{
		"the default":      {func(*sequence.Row) {}, 1e11, 1e8, 1e8},
		"no fallback":      {func(r *sequence.Row) { r.Fallback = sequence.FallbackNone }, 1e11, 1e8, 1e8},
		"six digits":       {sixDigits, 9000, 1000, 45},
		"with a low step":  {func(r *sequence.Row) { sixDigits(r); r.Step = 10 }, 9000, 90, 45},
		"with a gap of 0":  {func(r *sequence.Row) { sixDigits(r); r.FailoverGap = sequence.Int(0) }, 0, 1e8, 1e8},
		"a cycle":          {func(r *sequence.Row) { sixDigits(r); r.Cycle = true }, 9999, 1000, 1e8},
		"ORDER":            {func(r *sequence.Row) { r.Step, r.MaxStep, r.Fallback = 1, 1, sequence.FallbackNone }, 1e6, 10_000, 1},
		"ORDER, six digit": {func(r *sequence.Row) { sixDigits(r); r.Step, r.MaxStep = 1, 1 }, 9000, 90, 1},
	} {
		row := rowWith(c.edit)
		require.Equal(t, [3]int64{c.gap, c.limit, c.fittingStep}, [3]int64{row.Gap(), row.ReservationLimit(), row.FittingStep()}, name)
	}
}

func TestAFittingStepLastsForHalfTheRange(t *testing.T) {
	row := rowWith(sixDigits)
	require.True(t, row.GapIsSmall())
	row.Step, row.MaxStep = row.FittingStep(), row.FittingStep()
	row.MaxID = 550_000
	require.False(t, row.GapIsSmall())
	row.MaxID += 100
	require.True(t, row.GapIsSmall())
}

func TestAnAdvanceCoversExactlyTheCountersAtWhichItFits(t *testing.T) {
	for name, c := range map[string]struct {
		edit            func(*sequence.Row)
		lowest, highest int64
	}{
		"below fallback IDs": {func(*sequence.Row) {}, 1, sequence.FallbackFloor - 10},
		"within its bounds":  {func(r *sequence.Row) { r.MinValue, r.MaxValue, r.IncrementBy = sequence.Int(50), sequence.Int(1000), 3 }, 50, 973},
		"descending":         {func(r *sequence.Row) { r.MaxID, r.IncrementBy = -1, -2 }, -math.MaxInt64 + 20, -1},
		"down to its bound": {func(r *sequence.Row) {
			r.MaxID, r.IncrementBy, r.MinValue, r.MaxValue = 900, -1, sequence.Int(50), sequence.Int(900)
		}, 59, 900},
		"down to zero": {func(r *sequence.Row) { r.MaxID, r.IncrementBy, r.MaxValue = 900, -1, sequence.Int(900) }, 11, 900},
		"up to zero":   {func(r *sequence.Row) { r.MaxID, r.MinValue = -900, sequence.Int(-900) }, -900, -11},
		"within int64": {func(r *sequence.Row) { r.Fallback = sequence.FallbackNone }, 1, math.MaxInt64 - 10},
	} {
		row := rowWith(c.edit)
		advance, err := row.NewAdvance(10)
		require.NoError(t, err, name)
		require.Equal(t, sequence.Advance{Row: row, Count: 10, Lowest: c.lowest, Highest: c.highest}, advance, name)

		narrowed, err := sequence.Advance{Row: row, Count: 10, Lowest: math.MinInt64, Highest: math.MaxInt64}.Narrowed()
		require.NoError(t, err, name)
		require.Equal(t, advance, narrowed, name)
	}
	_, err := rowWith(func(r *sequence.Row) { r.MaxValue = sequence.Int(9) }).NewAdvance(10)
	require.ErrorContains(t, err, "use swap")
	_, err = sequence.Advance{Row: rowWith(func(r *sequence.Row) { r.Step, r.MaxStep = 5, 5 }), Count: 6}.Narrowed()
	require.ErrorContains(t, err, "give 1 to 5")
}

func TestFullnessCountsAgainstTheNarrowestColumn(t *testing.T) {
	row := rowWith(func(r *sequence.Row) { r.MaxID, r.ColumnMax = 101, sequence.Int(400) })
	require.InDelta(t, 0.25, row.Fullness(), 1e-9)
	require.EqualValues(t, 300, row.LeftInColumns())
	require.Less(t, row.Used(), 1e-9)
}

func TestAKindByTimeNeedsAFallback(t *testing.T) {
	row := rowWith(func(r *sequence.Row) { r.Kind = sequence.KindSnowflake53 })
	require.NoError(t, row.Validate())
	row.IncrementBy = 2
	require.ErrorContains(t, row.Validate(), "increment_by is not 1")
}
