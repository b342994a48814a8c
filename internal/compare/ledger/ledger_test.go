package ledger

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckAgreesWithASet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		ledgers := []*Ledger{{}, {}, {}}
		distinct := map[ID]bool{}
		var count int64
		for range random.IntN(10) {
			l := ledgers[random.IntN(len(ledgers))]
			// Starting just below the top makes some runs wrap round to zero.
			id := ID{High: random.Uint64N(2), Low: math.MaxUint64 - 20 + random.Uint64N(60)}
			for range random.IntN(15) {
				l.Add(id)
				distinct[id] = true
				count++
				id.Low++
			}
		}
		require.Equal(t, Tally{IDs: count, Duplicates: count - int64(len(distinct))}, Check(ledgers...))
	}
}

func TestConsecutiveIDsTakeOneEntry(t *testing.T) {
	var l Ledger
	for n := range int64(1000) {
		l.Add(Int(n))
	}
	require.Equal(t, 1, l.Entries())
	require.EqualValues(t, 1000, l.Count())
}
