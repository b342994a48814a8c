package buffer_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/buffer"
)

func TestSize(t *testing.T) {
	for name, c := range map[string]struct {
		usage               buffer.Usage
		step, maxStep, want int64
	}{
		"is at least step":      {buffer.Usage{}, 1000, 1e6, 1000},
		"makes up the cover":    {buffer.Usage{Missing: 3000}, 1000, 1e6, 3000},
		"stops at max_step":     {buffer.Usage{Missing: math.MaxInt64}, 1000, 1e6, 1e6},
		"is fixed by a low max": {buffer.Usage{Missing: 3000}, 10, 0, 10},
	} {
		require.Equal(t, c.want, c.usage.Size(c.step, c.maxStep), name)
	}
}
