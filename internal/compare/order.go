package compare

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// order measures how many keys arrive out of order, and by how long.
func (b *bench) order() stage {
	s := stage{title: "order", into: &b.result.Order, repeats: b.Repeats, weight: 100 * time.Millisecond}
	for _, c := range []contender.Contender{b.options.AdvisedSegments(), contender.Snowflake, contender.UUID7} {
		s.add(c, b.Processes, b.arrive)
	}
	return s
}

func (b *bench) arrive(ctx context.Context, c contender.Contender, n int) (sample, error) {
	const segmentsEach = 4
	traffic, slowdown := b.traffic(c, segmentsEach*DefaultStep*n, rand.Uint64()), 1.0
	if c.Stepped {
		// Several segments of the advised step can be billions of IDs. Small segments on a slower
		// clock last as long, and take turns in the same way.
		lasts := float64(c.Step) / b.options.ProcessRate()
		slowdown = lasts / (float64(DefaultStep*n) / float64(traffic.Rate))
		c = c.At(DefaultStep)
	}
	keys, err := c.Keys(ctx, b.db, traffic)
	if err != nil {
		return sample{}, err
	}
	late, longest := lateness(keys, traffic.Arrivals())
	return sample{
		readings: map[Metric]scratch.Reading{
			OutOfOrder:    measured(100 * float64(late) / float64(len(keys))),
			SecondsBehind: measured(longest.Seconds() * slowdown),
		},
		checked: ledger.CheckIDs(keys),
	}, nil
}

// lateness counts the keys that arrived after a higher one, and returns the longest time by which one did.
func lateness(keys []ledger.ID, arrivals []time.Duration) (late int, longest time.Duration) {
	var highs []int // the rows whose key was above all before it
	for i, key := range keys {
		first, _ := slices.BinarySearchFunc(highs, key, func(row int, key ledger.ID) int { return keys[row].Compare(key) })
		if first == len(highs) {
			highs = append(highs, i)
			continue
		}
		late++
		longest = max(longest, arrivals[i]-arrivals[highs[first]])
	}
	return late, longest
}
