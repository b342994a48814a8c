package segment

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// In an outage, Fill asks the used-up run for the whole rest of its batch before
// each fallback ID. A counter that wrapped would serve the run's numbers again.
func TestAskingAUsedUpRunNeverWrapsItsCounter(t *testing.T) {
	r := newRun(Segment{First: 1, Increment: 1, Count: 10})
	require.EqualValues(t, 10, r.take(10).Count)
	for range 16 {
		require.Zero(t, r.take(math.MaxInt64/4))
	}
}
