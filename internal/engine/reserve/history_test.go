package reserve_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
)

func (f *fixture) mustReserve() reserve.Result {
	f.t.Helper()
	result, err := f.try()
	require.NoError(f.t, err)
	return result
}

func (f *fixture) row() sequence.Row {
	row, err := f.Store.Get(f.t.Context(), "s")
	require.NoError(f.t, err)
	return row
}

func TestAGenerationThatComesBackSkipsWhatLaterOnesReserved(t *testing.T) {
	for name, c := range map[string]struct {
		increment    int64
		beforeBackup int
	}{"ascending": {1, 1}, "descending": {-1, 1}, "nothing reserved in the first": {1, 0}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(r *sequence.Row) {
				r.IncrementBy, r.MaxID, r.FailoverGap = c.increment, c.increment, sequence.Int(100)
			})
			for range c.beforeBackup {
				f.mustReserve()
			}
			backup := f.row()
			var last int64
			for range 3 {
				f.change(func(r *sequence.Row) { r.MaxID, r.Generation = r.MaxID+5000*c.increment, sequence.NewToken() })
				last = f.mustReserve().Last()
			}
			f.Put(backup)
			result := f.mustReserve()
			require.True(t, result.Skipped)
			require.Greater(t, (result.First-last)*c.increment, int64(100))
			require.False(t, f.mustReserve().Skipped)
		})
	}
}

func TestARestartIsNoRewindEvenAfterAStaleRead(t *testing.T) {
	f := newFixture(t, func(r *sequence.Row) { r.MaxID = 5000 })
	f.mustReserve()
	before := f.row()
	f.change(func(r *sequence.Row) { r.MaxID, r.HighWater.Valid, r.Generation = 1, false, sequence.NewToken() })
	require.Equal(t, tenFrom(1), f.mustReserve().Segment)
	restarted := f.row()

	f.Put(before)
	_, err := f.state.Refresh(t.Context(), f)
	require.NoError(t, err)
	f.Put(restarted)
	require.Equal(t, tenFrom(11), f.mustReserve().Segment)
}
