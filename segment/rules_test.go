package segment_test

import (
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/idalloc/idalloc/internal/testkit/seeded"
	"github.com/idalloc/idalloc/segment"
)

func numbers(s segment.Segment) (all []int64) {
	for i := range s.Count {
		all = append(all, s.First+i*s.Increment)
	}
	return all
}

// slowTwin walks a sequence one number at a time, in arithmetic that cannot overflow.
func slowTwin(r segment.Rules, start int64, n int) (all []int64) {
	for next := big.NewInt(start); len(all) < n; next.Add(next, big.NewInt(r.Increment)) {
		if !next.IsInt64() || next.Int64() < r.Min || next.Int64() > r.Max {
			if !r.Cycle {
				break
			}
			if next.SetInt64(r.Min); r.Increment < 0 {
				next.SetInt64(r.Max)
			}
		}
		all = append(all, next.Int64())
	}
	return all
}

var awkward = rapid.OneOf(
	rapid.Int64(), rapid.Int64Range(-40, 40), rapid.Int64Min(math.MaxInt64-40), rapid.Int64Max(math.MinInt64+40))

func drawRules(t *rapid.T) segment.Rules {
	a, b := awkward.Draw(t, "a"), awkward.Draw(t, "b")
	increment := awkward.Filter(func(i int64) bool { return i != 0 }).Draw(t, "increment")
	return segment.Rules{Increment: increment, Min: min(a, b), Max: max(a, b), Cycle: rapid.Bool().Draw(t, "cycle")}
}

func TestTakeAgreesWithASlowTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rules := drawRules(t)
		start := min(max(awkward.Draw(t, "start"), rules.Min), rules.Max)
		const n = 60
		var got []int64
		for counter := (segment.Counter{Next: start}); len(got) < n; {
			size := rapid.Int64Range(1, int64(n-len(got))).Draw(t, "size")
			left := rules.Left(counter)
			taken, after, wrapped := rules.Take(counter, size)
			require.Equal(t, rules.Cycle && left == 0, wrapped)
			if taken.Count == 0 {
				break
			}
			require.True(t, wrapped || taken.Count == min(size, left))
			got, counter = append(got, numbers(taken)...), after
		}
		require.Equal(t, slowTwin(rules, start, n), got)
	})
}

func TestClipKeepsExactlyTheNumbersInBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rules := drawRules(t)
		open := segment.Rules{Increment: rules.Increment, Min: math.MinInt64, Max: math.MaxInt64}
		whole, _, _ := open.Take(segment.Counter{Next: awkward.Draw(t, "first")}, 50)
		var want []int64
		for _, number := range numbers(whole) {
			if rules.Min <= number && number <= rules.Max {
				want = append(want, number)
			}
		}
		require.Equal(t, want, numbers(rules.Clip(whole)))
	})
}

func TestLeftSaturates(t *testing.T) {
	all := segment.Rules{Increment: 1, Min: math.MinInt64, Max: math.MaxInt64}
	require.EqualValues(t, int64(math.MaxInt64), all.Left(segment.Counter{Next: math.MinInt64}))
}
