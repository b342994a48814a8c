package admin

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
)

// Whatever is altered, advanced or imported short of a restart or a cycle, numbers only move on.
func TestNoChangeTakesASequenceBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	applied := map[string]int{}
	for range 2000 {
		sign := int64(1 - 2*random.IntN(2))
		base := []int64{0, sequence.FallbackFloor - 150, math.MaxInt64 - 200, math.MinInt64 + 200}[random.IntN(4)]
		near := func() int64 { return base + random.Int64N(401) - 200 }
		stride := func() *int64 { return new(sign * (1 + random.Int64N(9))) }
		bound := func() *sql.NullInt64 { return &sql.NullInt64{Int64: near(), Valid: random.IntN(2) == 0} }
		fallback := func() *sequence.Fallback {
			return new([]sequence.Fallback{sequence.FallbackNone, sequence.FallbackSnowflake}[random.IntN(2)])
		}

		r, err := Change{Start: &base, IncrementBy: stride(), Fallback: new(sequence.FallbackNone)}.NewRecord("s")
		require.NoError(t, err)
		var last sql.NullInt64 // the furthest number that was drawn here or at a source
		beyond := func(n int64) bool { return !last.Valid || n != last.Int64 && (n > last.Int64) == (sign > 0) }
		for range 30 {
			next, kind := r, []string{"increment", "bounds", "fallback", "to", "by", "import", "draw"}[random.IntN(7)]
			switch err = nil; kind {
			case "increment":
				next, err = Change{IncrementBy: stride()}.applyTo(r)
			case "bounds":
				next, err = Change{MinValue: bound(), MaxValue: bound()}.applyTo(r)
			case "fallback":
				next, err = Change{Fallback: fallback()}.applyTo(r)
			case "to":
				next.Row, err = Move{To: new(near())}.applyTo(r.Row, survey{})
			case "by":
				next.Row, err = Move{By: 1 + random.Int64N(20)}.applyTo(r.Row, survey{})
			case "import":
				var report ImportReport
				used := near()
				if report, err = plan(fmt.Sprintf("select setval('s', %d);", used), fallbackOff, r); err == nil {
					if next = report.Sequences[0].Record; beyond(used) {
						last = sequence.Int(used)
					}
				}
			case "draw":
				if taken, row := r.Take(1 + random.Int64N(5)); taken.Count > 0 {
					require.True(t, beyond(taken.First), "%+v gave %d after %d", r.Row, taken.First, last.Int64)
					next.Row, last = row, sequence.Int(taken.Last())
				}
			}
			if err == nil && next != r {
				require.NoError(t, next.Validate(), kind)
				require.True(t, next.SharesIDSpace() || !r.SharesIDSpace(), kind)
				r = next
				applied[kind]++
			}
		}
	}
	require.Len(t, applied, 7)
}
