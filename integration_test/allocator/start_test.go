package allocator_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

// startFleet opens allocators at once, has each draw a number from one row, and returns
// how many statements that took for each.
func startFleet(t testing.TB, server *rig.Server, count int) float64 {
	// No two workers have the same until, as in a database that has been in use.
	db := migrated(t, server, "INSERT INTO id_alloc (biz_tag) VALUES ('orders'); UPDATE id_worker SET `until` = worker")
	workers, numbers, all := make([]int64, count), make([]int64, count), make([]*allocator.Allocator, count)
	before := statements(t, db)
	var group errgroup.Group
	for i := range count {
		group.Go(func() (err error) {
			if all[i], err = allocator.Open(t.Context(), db.DSN, quiet); err != nil {
				return err
			}
			workers[i] = all[i].Stats().Lease.Worker
			orders, err := all[i].Sequence(t.Context(), "orders")
			if err == nil {
				numbers[i], err = orders.Next(t.Context())
			}
			return err
		})
	}
	err := group.Wait()
	sent := statements(t, db) - before - 1
	var outages int64
	for _, ids := range slices.DeleteFunc(all, func(ids *allocator.Allocator) bool { return ids == nil }) {
		outages += ids.Stats().Outages
		require.NoError(t, ids.Close())
	}
	require.NoError(t, err)
	require.Zero(t, outages)
	require.Positive(t, slices.Min(workers))
	requireDistinct(t, workers)
	require.False(t, isFallback(slices.Max(numbers)))
	requireDistinct(t, numbers)
	each := float64(sent) / float64(count)
	require.LessOrEqual(t, each, 12.0, "statements for each allocator")
	return each
}

func TestAllocatorsThatOpenAtOnceAllGetALeaseAndANumber(t *testing.T) {
	startFleet(t, rig.Start(t, rig.Options{}), 50)
}

// BenchmarkFleetStart starts 500 allocators ten times, beside a process that keeps a core busy.
// So many need the machine to themselves: beside other packages' tests, the server gets too little
// of the processor to answer them within the timeout.
func BenchmarkFleetStart(b *testing.B) {
	server := rig.Start(b, rig.Options{Stock: true, Args: []string{"--max-connections=4000"}})
	// The loop also ends when this process does.
	busy := exec.CommandContext(b.Context(), "sh", "-c", fmt.Sprintf("while kill -0 %d; do :; done", os.Getpid()))
	require.NoError(b, busy.Start())
	b.Cleanup(func() { _ = busy.Wait() }) // it has been killed
	var most float64
	for b.Loop() {
		for range 10 {
			most = max(most, startFleet(b, server, 500))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(most, "statements-each")
}
