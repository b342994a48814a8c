package service

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/idalloc/idalloc/internal/testkit/seeded"
)

func TestPackedIDsComeBackAsTheyWere(t *testing.T) {
	id := rapid.OneOf(rapid.Int64Range(-2, 2), rapid.Int64(), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64}))
	rapid.Check(t, func(t *rapid.T) {
		var packed packedIDs
		var want, got []int64
		for _, part := range rapid.SliceOf(rapid.SliceOf(id)).Draw(t, "parts") {
			packed.add(part)
			want = append(want, part...)
		}
		for part := range packed.parts(rapid.Int64Range(1, 9).Draw(t, "size")) {
			got = append(got, part...)
		}
		require.Equal(t, want, got)
	})
}
