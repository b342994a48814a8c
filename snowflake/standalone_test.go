package snowflake

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// atNoon runs f on fake time that starts at noon.
func atNoon(t *testing.T, f func(t *testing.T)) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(noon))
		f(t)
	})
}

// drawAbove takes n IDs, each above the one before, and returns the last.
func drawAbove(t *testing.T, g *Generator, n int, last int64) int64 {
	t.Helper()
	for range n {
		id, err := g.Next(t.Context())
		require.NoError(t, err)
		require.Greater(t, id, last)
		last = id
	}
	return last
}

func TestQuickRestartsWithNoStateDoNotRepeat(t *testing.T) {
	atNoon(t, func(t *testing.T) {
		var last int64
		for _, n := range []int{1, 1, 100, 3, 40} {
			g, err := NewGenerator(tiny, 1)
			require.NoError(t, err)
			last = drawAbove(t, g, n, last) // never closed, as after kill -9
			require.False(t, g.Used().After(time.Now().Add(tiny.Tick())), "a stamp is ahead of the clock")
		}
	})
}

func TestStandaloneFollowsTheSystemClockForwardOnly(t *testing.T) {
	atNoon(t, func(t *testing.T) {
		var step time.Duration
		g, err := newStandalone(tiny, 1, nil, func() time.Time { return time.Now().Add(step) })
		require.NoError(t, err)
		last := drawAbove(t, g, 1, 0)

		step = -time.Hour
		drawAbove(t, g, 40, last)
		require.Less(t, time.Since(noon), 5*time.Second, "it waited for the clock")

		step = time.Hour
		time.Sleep(time.Second)
		require.Equal(t, time.Now().Add(step).UTC(), nextParts(t, g).Time)
	})
}

func TestStateFileSurvivesCrashesAndClockSteps(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	atNoon(t, func(t *testing.T) {
		var last int64
		for run := range 6 {
			state, err := openState(path)
			require.NoError(t, err)
			g, err := newStandalone(tiny, 1, state, func() time.Time { return time.Now().Add(-time.Duration(run) * time.Hour) })
			require.NoError(t, err)
			last = drawAbove(t, g, 100, last)
			if run%2 == 0 {
				require.NoError(t, state.close()) // a crash frees the lock and writes nothing
			} else {
				require.NoError(t, g.Close())
			}
		}
		require.Zero(t, time.Since(noon), "it waited for the clock")
	})
}

func TestCloseRecordsTheLastTickAndUnlocks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	atNoon(t, func(t *testing.T) {
		g, err := OpenGenerator(Snowflake, 1, path)
		require.NoError(t, err)
		_, err = OpenGenerator(Snowflake, 1, path)
		require.ErrorContains(t, err, "another generator holds it")

		time.Sleep(time.Second)
		nextParts(t, g)
		require.NoError(t, g.Close())
		require.NoError(t, g.Close())
		_, err = g.Next(t.Context())
		require.ErrorIs(t, err, ErrLeaseEnded)

		unused, err := OpenGenerator(Snowflake, 1, path)
		require.NoError(t, err)
		require.NoError(t, unused.Close())
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, "idalloc: no ID is stamped at or after 2024-06-01T12:00:01.001Z\n", string(content))
	})
}

func TestOpenGeneratorChangesNothingOnBadInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	_, err := OpenGenerator(Snowflake, 1024, path)
	require.ErrorContains(t, err, "out of range")
	require.NoFileExists(t, path)

	require.NoError(t, os.WriteFile(path, []byte("milk\n"), 0o600))
	_, err = OpenGenerator(Snowflake, 1, path)
	require.ErrorContains(t, err, "not a state file")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "milk\n", string(content))

	_, err = OpenGenerator(Snowflake, 1, os.DevNull)
	require.ErrorContains(t, err, "not a regular file")
}
