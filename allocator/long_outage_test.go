// Millions of IDs from one goroutine would take the race detector minutes, and give it nothing to find.
// `make test` runs this file without it.
//go:build !race

package allocator_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
)

func TestALongOutageFailsNoCallUntilTheLeaseIsUsedUp(t *testing.T) {
	for rate, outage := range map[int]time.Duration{1000: 150 * time.Minute, 100: 10 * time.Hour} {
		t.Run(fmt.Sprint(outage, " at ", rate), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.define("s", defaults)
				s := w.sequence(w.open(), "s")
				w.load(s, rate, 3*time.Minute, nil)
				w.fail(errRefused)
				var last int64
				rising := func(ids []int64) {
					require.Greater(t, ids[0], last)
					last = ids[len(ids)-1]
					require.Less(t, last, int64(1<<53))
				}
				w.load(s, rate, 50*time.Minute, rising)
				require.False(t, allocator.IsFallback(last))
				w.load(s, rate, outage-50*time.Minute, rising)

				rest := make([]int64, 4096)
				for range 15 * 60 {
					if s.Fill(t.Context(), rest) == nil {
						rising(rest)
					}
				}
				_, err := s.Next(t.Context())
				require.ErrorIs(t, err, allocator.ErrUnavailable, "and never a longer ID")
			})
		})
	}
}
