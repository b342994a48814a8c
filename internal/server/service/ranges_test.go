package service_test

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/segment"
)

func TestRangesOfOneSequenceTakeOneConnection(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		w.put("slow")
		var all sync.WaitGroup
		defer all.Wait()
		for range 10 {
			all.Go(func() {
				_, err := w.Range(t.Context(), "slow", 5)
				assert.NoError(t, err)
			})
		}
		synctest.Wait()
		require.EqualValues(t, 1, w.db.waiting.Load())
	})
}

func TestSegmentIsTheStepOrWhatIsLeft(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		w.put("short", func(r *sequence.Row) { r.Step, r.MaxValue = 10, sequence.Int(13) })
		refusal := errors.New("not this one")
		_, err := w.Segment(t.Context(), "short", func(sequence.Row) error { return refusal })
		require.ErrorIs(t, err, refusal)
		for _, want := range []segment.Segment{{First: 1, Increment: 1, Count: 10}, {First: 11, Increment: 1, Count: 3}} {
			got, err := w.Segment(t.Context(), "short", func(sequence.Row) error { return nil })
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	})
}
