package admin_test

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/movein"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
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

		r, err := admin.Change{Start: &base, IncrementBy: stride(), Fallback: new(sequence.FallbackNone)}.NewRecord("s")
		require.NoError(t, err)
		var last sql.NullInt64 // the furthest number that was drawn here or at a source
		beyond := func(n int64) bool { return !last.Valid || n != last.Int64 && (n > last.Int64) == (sign > 0) }
		for range 30 {
			next, kind := r, []string{"increment", "bounds", "fallback", "to", "by", "import", "draw"}[random.IntN(7)]
			switch err = nil; kind {
			case "increment":
				next, err = admin.Change{IncrementBy: stride()}.ApplyTo(r)
			case "bounds":
				next, err = admin.Change{MinValue: bound(), MaxValue: bound()}.ApplyTo(r)
			case "fallback":
				next, err = admin.Change{Fallback: fallback()}.ApplyTo(r)
			case "to":
				next.Row, err = admin.Move{To: new(near())}.ApplyTo(r.Row)
			case "by":
				next.Row, err = admin.Move{By: 1 + random.Int64N(20)}.ApplyTo(r.Row)
			case "import":
				used := near()
				source, readErr := movein.ReadDump(strings.NewReader(fmt.Sprintf("select setval('s', %d);", used)), movein.ImportOptions{Fallback: sequence.FallbackNone})
				require.NoError(t, readErr)
				var report movein.ImportReport
				if report, err = movein.PlanImport(source, store.Site{}, []sequence.Record{r}); err == nil {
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
