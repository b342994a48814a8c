package fallback_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/fallback"
	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/snowflake"
)

var clock = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// inOutage returns a stream whose lease's clock reads clock at present.
func inOutage(t *testing.T, layout *snowflake.Layout) (*fallback.Stream, *health.Monitor) {
	generator, err := snowflake.NewLeasedGenerator(layout, snowflake.Lease{Worker: 1, From: clock, Now: clock, Until: clock.Add(time.Hour)})
	require.NoError(t, err)
	monitor := health.NewMonitor(time.Now())
	monitor.DatabaseLost(time.Now(), monitor.Snapshot().Uptime, errors.New("refused"))
	return fallback.NewStream(&fallback.Supply{
		NextRange: func(ctx context.Context, _ *snowflake.Layout, limit int64) (int64, int64, error) {
			return generator.NextRange(ctx, limit)
		},
		Health: monitor, Report: func([]health.Event) {},
	}), monitor
}

func draw(t *testing.T, stream *fallback.Stream, layout *snowflake.Layout, n int) []int64 {
	ids := make([]int64, n)
	for i := range ids {
		var err error
		ids[i], err = stream.Next(t.Context(), layout)
		assert.NoError(t, err)
	}
	return ids
}

func TestEachIDIsServedOnceAndCountedInItsOutage(t *testing.T) {
	stream, monitor := inOutage(t, snowflake.Snowflake)
	drawn := make([][]int64, 8)
	var callers sync.WaitGroup
	for i := range drawn {
		callers.Go(func() {
			for range 20 {
				drawn[i] = append(drawn[i], draw(t, stream, snowflake.Snowflake, 1000)...)
				stream.Count()
			}
		})
	}
	callers.Wait()
	for _, own := range drawn {
		require.True(t, slices.IsSorted(own), "one goroutine's IDs rise")
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(drawn...))))
	require.Len(t, all, 160_000)
	require.EqualValues(t, 160_000, stream.Count())
	outages, _ := monitor.Outages()
	require.Equal(t, [3]int64{160_000, all[0], all[len(all)-1]}, [3]int64{outages[0].FallbackIDs, outages[0].FirstID, outages[0].LastID})

	monitor.Probed(time.Now(), nil)
	_, err := stream.Next(t.Context(), snowflake.Snowflake)
	require.ErrorIs(t, err, fallback.ErrOutageOver)
}

func TestAnIDAfterAPauseBearsThePresentTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream, _ := inOutage(t, snowflake.Snowflake)
		draw(t, stream, snowflake.Snowflake, 100)
		time.Sleep(time.Minute)
		parts, err := snowflake.Snowflake.Decode(draw(t, stream, snowflake.Snowflake, 1)[0])
		require.NoError(t, err)
		require.Equal(t, clock.Add(time.Minute), parts.Time.UTC())
	})
}

func TestSnowflake53WastesNoID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream, _ := inOutage(t, snowflake.Snowflake53)
		first := draw(t, stream, snowflake.Snowflake53, 100)[0]
		time.Sleep(10 * time.Millisecond)
		require.Equal(t, first+100, draw(t, stream, snowflake.Snowflake53, 1)[0])
	})
}

func TestAContextThatHasEndedCostsNoID(t *testing.T) {
	stream, _ := inOutage(t, snowflake.Snowflake)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	drawn := make([]int64, 80_000)
	var callers sync.WaitGroup
	for own := range slices.Chunk(drawn, 10_000) {
		callers.Go(func() {
			var err error
			for i := 0; i < len(own) && err == nil; i++ {
				own[i], err = stream.Next(ended, snowflake.Snowflake)
			}
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	require.EqualValues(t, len(drawn), stream.Count())
	slices.Sort(drawn)
	require.Len(t, slices.Compact(drawn), 80_000)
}
