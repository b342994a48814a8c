package remote_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/testkit/benchtest"
)

// BenchmarkNext sets a remote allocator against the one inside its server.
func BenchmarkNext(b *testing.B) {
	db, row := servertest.Memory(), sequence.NewRow("orders")
	row.MaxStep = 1e9
	db.Put(row)
	running := servertest.Start(b, db, guarded)
	nexts := func(ids *allocator.Allocator) func(int) {
		orders, err := ids.Sequence(b.Context(), "orders")
		require.NoError(b, err)
		return func(n int) {
			for range n {
				if _, err := orders.Next(context.Background()); err != nil {
					b.Error(err)
					return
				}
			}
		}
	}
	viaHTTP := nexts(open(b, configFor(running)).Allocator)
	benchtest.Against(b, "x-embedded", nexts(running.IDs), 1<<22, func() func(int) { return viaHTTP })
}
