package report

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

// drawnAt returns the x coordinates that a pattern captures in the named chart.
func drawnAt(t *testing.T, r *compare.Result, name, pattern string) (xs []float64) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(written(t, r)("img/compare-"+name+".svg"), -1) {
		x, err := strconv.ParseFloat(match[1], 64)
		require.NoError(t, err)
		xs = append(xs, x)
	}
	return xs
}

func TestStepsAreSpacedByTheirSize(t *testing.T) {
	r := madeUpResult()
	require.Equal(t, []int64{1, 10, 100, 1_000, 10_000, 83_000, 100_000, 1_000_000}, r.Options.SegmentSteps())
	x := drawnAt(t, r, "load-by-step", `<circle cx="(\d+)"`)
	decade := x[1] - x[0]
	assert.InDelta(t, 0.08*decade, x[6]-x[5], 2)
	assert.InDelta(t, decade, x[7]-x[6], 2)
}

func TestAnUnevenShardShowsBesideOneThatHasAllRows(t *testing.T) {
	r := madeUpResult()
	for i, fullest := range []float64{1, 1.45, 16, 2, 1} {
		r.Shards[i+1].Figures[compare.FewShards.ByModulo] = compare.Figure{Median: fullest, Min: fullest, Max: fullest}
		r.Shards[i+1].Figures[compare.FewShards.ByHash] = compare.Figure{Median: 1, Min: 1, Max: 1}
	}
	require.Equal(t, contender.Segments.Name, r.Shards[1].Contender)
	ends := drawnAt(t, r, "shard-balance", `<path d="M \d+ \d+\s+L (\d+) [^>]*fill:rgb\(0,114,178\)`)[:3]
	assert.Greater(t, (ends[1]-ends[0])/(ends[2]-ends[0]), 0.12)
}
