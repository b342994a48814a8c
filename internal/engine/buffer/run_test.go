package buffer

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/segment"
)

// In an outage, Fill asks the used-up run for the whole rest of its batch before
// each fallback ID. A counter that wrapped would serve the run's numbers again.
func TestAskingAUsedUpRunNeverWrapsItsCounter(t *testing.T) {
	r := newRun(segment.Segment{First: 1, Increment: 1, Count: 10})
	require.EqualValues(t, 10, r.take(10).Count)
	for range 16 {
		require.Zero(t, r.take(math.MaxInt64/4))
	}
}
