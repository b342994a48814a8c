package service_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

func TestBatchHasEachIDOnceAndInOrder(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		next := int64(1)
		for _, count := range []int64{1, 1024, 1025, 4097} {
			ids, err := w.batch(t.Context(), "orders", count)
			require.NoError(t, err)
			want := make([]int64, count)
			for i := range want {
				want[i], next = next, next+1
			}
			require.Equal(t, want, ids)
		}
	})
}

func TestSlowBatchesDelayOnlyThemselves(t *testing.T) {
	for _, sequences := range []int{1, 100} {
		inWorld(t, func(t *testing.T, w world) {
			for i := range sequences {
				w.put(fmt.Sprint("slow", i), func(r *sequence.Row) { r.Step, r.MaxStep = 1500, 1500 })
			}
			w.start()
			w.fillBuffer("orders", 3*service.MaxBatch)
			ctx, cancel := context.WithCancel(t.Context())
			var slow sync.WaitGroup
			defer slow.Wait()
			defer cancel()
			for i := range 100 {
				slow.Go(func() {
					_, err := w.batch(ctx, fmt.Sprint("slow", i%sequences), service.MaxBatch)
					assert.ErrorIs(t, err, context.Canceled)
				})
			}
			time.Sleep(40 * time.Second)

			began := time.Now()
			_, err := w.batch(t.Context(), "orders", service.MaxBatch)
			require.NoError(t, err)
			require.Zero(t, time.Since(began))
		})
	}
}

// fillBuffer leaves a sequence with about n numbers in memory.
func (w world) fillBuffer(name string, n int64) {
	w.put(name, func(r *sequence.Row) { r.Step = n })
	w.controls.DropBuffers()
	_, err := w.Next(w.t.Context(), name)
	require.NoError(w.t, err)
}

func TestBatchesThatAreNotReadHoldUpNoOtherAndLittleMemory(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		const clients = 200
		heap := func() int64 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		var held atomic.Int64
		var all sync.WaitGroup
		read, before := make(chan struct{}), heap()
		for range clients {
			all.Go(func() {
				assert.NoError(t, w.Batch(t.Context(), "orders", service.MaxBatch, func(parts iter.Seq[[]int64]) {
					held.Add(1)
					for range parts {
						<-read
					}
				}))
			})
		}
		synctest.Wait()
		atOnce, each := held.Load(), (heap()-before)/clients
		close(read)
		all.Wait()
		require.EqualValues(t, clients, atOnce)
		require.Less(t, each, int64(service.MaxBatch), "bytes for each batch")
	})
}

func thousandLeft(r *sequence.Row) { r.MaxValue, r.Step = sequence.Int(1000), 100 }

func TestARefusedBatchLeavesItsNumbers(t *testing.T) {
	// A slow sequence has a reservation under way when the batches come.
	for _, name := range []string{"tickets", "slow"} {
		inWorld(t, func(t *testing.T, w world) {
			w.put(name, thousandLeft)
			_, err := w.batch(t.Context(), name, 5000)
			require.ErrorIs(t, err, allocator.ErrExhausted)
			require.ErrorContains(t, err, "1000 numbers left")
			_, err = w.batch(t.Context(), name, 95)
			require.NoError(t, err)
			_, err = w.batch(t.Context(), name, 906)
			require.ErrorContains(t, err, "905 numbers left")
			ids, err := w.batch(t.Context(), name, 905)
			require.NoError(t, err)
			require.Equal(t, [2]int64{96, 1000}, [2]int64{ids[0], ids[904]})
		})
	}
}

func TestOfBatchesThatDoNotFitTogetherTheRefusedDrawNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		w.put("slow", thousandLeft)
		var served atomic.Int64
		var all sync.WaitGroup
		for range 5 {
			all.Go(func() {
				ids, err := w.batch(t.Context(), "slow", 300)
				assert.True(t, err == nil || errors.Is(err, allocator.ErrExhausted), err)
				served.Add(int64(len(ids)))
			})
		}
		all.Wait()
		require.EqualValues(t, 900, served.Load())
		_, err := w.batch(t.Context(), "slow", 100)
		require.NoError(t, err)
	})
}

func TestABatchThatAnOutageRefusesLeavesTheBuffer(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		w.put("strict", func(r *sequence.Row) { r.Fallback = sequence.FallbackNone })
		w.draw("strict")
		w.draw("orders")
		synctest.Wait()
		w.db.Edit(func(state *memstore.State) { state.Failure = errCut })
		_, err := w.batch(t.Context(), "strict", 5000)
		require.ErrorIs(t, err, allocator.ErrUnavailable)
		_, err = w.batch(t.Context(), "strict", 999)
		require.NoError(t, err)
		_, err = w.batch(t.Context(), "orders", 5000)
		require.NoError(t, err, "it falls back")
	})
}
