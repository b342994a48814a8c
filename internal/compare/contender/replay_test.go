package contender

import (
	"cmp"
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/snowflake"
)

func TestSnowflakeKeysFollowTheSimulatedClock(t *testing.T) {
	for _, c := range []Contender{Snowflake, SnowflakeFromZero, VestaPeak, VestaGranular} {
		for _, rate := range []int64{100, 100_000} {
			traffic := Traffic{Rows: 5_000, Processes: 3, Rate: rate, Seed: 1}
			keys, err := c.Keys(t.Context(), nil, traffic)
			require.NoError(t, err)
			assert.Equal(t, ledger.Tally{IDs: 5_000}, ledger.CheckIDs(keys), c.Name)

			last, err := c.layout.Decode(int64(keys[len(keys)-1].Low))
			require.NoError(t, err)
			lasts := 5_000 * time.Second / time.Duration(rate)
			assert.WithinDuration(t, trafficStart.Add(lasts), last.Time, lasts/20+c.layout.Tick(), c.Name)

			again, err := c.Keys(t.Context(), nil, traffic)
			require.NoError(t, err)
			assert.Equal(t, keys, again, c.Name)
		}
	}
}

func TestASequenceFromZeroKeepsTimeAndWorker(t *testing.T) {
	traffic := Traffic{Rows: 1, Processes: 8, Rate: 1, Seed: 2}
	ours, err := Snowflake.Keys(t.Context(), nil, traffic)
	require.NoError(t, err)
	theirs, err := SnowflakeFromZero.Keys(t.Context(), nil, traffic)
	require.NoError(t, err)
	want, err := snowflake.Snowflake.Decode(int64(ours[0].Low))
	require.NoError(t, err)
	require.NotZero(t, want.Sequence)
	assert.Equal(t, ours[0].Low-uint64(want.Sequence), theirs[0].Low)
}

func TestSeriesNumbersOfTwoDaysStayApart(t *testing.T) {
	for text, want := range map[string]int64{"SO-20260301-000001": 202603010000000001, "SO-20260302-1000000": 202603020001000000} {
		id, err := seriesID(text)
		require.NoError(t, err)
		assert.Equal(t, ledger.Int(want), id)
	}
}

func TestOnlyOneClockKeepsUUIDv7InOrder(t *testing.T) {
	traffic := Traffic{Rows: 1_000, Processes: 8, Rate: 1_000, Seed: 1}
	byTime := func(a, b ledger.ID) int { return cmp.Compare(a.High, b.High) }
	db := new(scratch.DB) // UUIDs never use it
	apart, err := UUID7.Keys(t.Context(), db, traffic)
	require.NoError(t, err)
	assert.False(t, slices.IsSortedFunc(apart, byTime))
	together, err := UUID7.OnOneClock().Keys(t.Context(), db, traffic)
	require.NoError(t, err)
	assert.True(t, slices.IsSortedFunc(together, byTime))

	var first uuid.UUID
	binary.BigEndian.PutUint64(first[:], together[0].High)
	assert.EqualValues(t, 7, first.Version())
	assert.WithinDuration(t, trafficStart, time.Unix(first.Time().UnixTime()), 20*time.Millisecond)
}
