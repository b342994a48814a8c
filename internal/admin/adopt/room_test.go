package adopt

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
)

func TestDefaultRoomSuitsTheTable(t *testing.T) {
	for _, c := range []struct{ start, capacity, want int64 }{
		{5000, math.MaxInt64, 1_000_000_000},
		{5000, math.MaxInt32, 10_000_000},
		{40_000_000, math.MaxInt32, 40_000_000},
		{2_000_000_000, math.MaxInt32, 7_374_182},
		{767, math.MaxInt16, 1600},
	} {
		require.Equal(t, c.want, defaultRoom(c.start, lastUsable(c.start, c.capacity)), c)
	}
}

func TestSpreadKeepsTheCountersDistances(t *testing.T) {
	counters, shrunkTo := spread([]int64{2_000_500, 500, 1_000_000, 500}, 10_000_000, math.MaxInt32)
	require.Equal(t, []int64{12_000_000, 10_000_000, 10_999_500, 10_000_000}, counters)
	require.Zero(t, shrunkTo)

	counters, shrunkTo = spread([]int64{1, 11, 9000}, 10_000, 18_000)
	require.Equal(t, []int64{10_000, 10_010, 11_010}, counters)
	require.EqualValues(t, 1000, shrunkTo)
}

func TestLeavingARoomRestoresOnlyStepsThatNobodyChose(t *testing.T) {
	inRoom := sequence.NewRow("s")
	inRoom.MinValue, inRoom.MaxValue = sequence.Int(1), sequence.Int(10_000_000)
	_, inRoom = fitSteps(inRoom).Take(4_000_000)
	require.EqualValues(t, 500, inRoom.LargestSegment())
	free := inRoom
	free.MinValue.Valid, free.MaxValue.Valid = false, false
	require.EqualValues(t, sequence.DefaultMaxStep, restoreSteps(inRoom, free).LargestSegment())
	free.Step = 20
	require.Equal(t, free, restoreSteps(inRoom, free))
}
