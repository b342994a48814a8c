package compare

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

func TestAStallCountsAgainstEveryCallThatItHoldsUp(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		start := time.Now()
		stalled := func(context.Context) (ledger.ID, error) {
			time.Sleep(time.Until(start.Add(100 * time.Millisecond)))
			return ledger.ID{}, nil
		}
		var seen ledger.Ledger
		histogram, err := openLoop(t.Context(), stalled, 1000, 1000, &seen)
		require.NoError(t, err)
		assert.EqualValues(t, 1000, seen.Count())
		// A caller that waited for each answer would have seen one slow call, and a p99 of 0.
		assert.InEpsilon(t, float64(90*time.Millisecond), histogram.ValueAtPercentile(99), 0.01)
		assert.Zero(t, histogram.ValueAtPercentile(50))
	})
}

func TestASourceThatCannotKeepUpEndsTheRun(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		silent := func(ctx context.Context) (ledger.ID, error) {
			<-ctx.Done()
			return ledger.ID{}, ctx.Err()
		}
		_, err := openLoop(t.Context(), silent, 1000, 100, new(ledger.Ledger))
		assert.ErrorIs(t, err, errBacklog)
	})
}
