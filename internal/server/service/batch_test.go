package service_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/service"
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

func TestBatchesThatAreNotReadHoldBoundedMemory(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		const clients = 80
		var held atomic.Int64
		var all sync.WaitGroup
		read := make(chan struct{})
		for range clients {
			all.Go(func() {
				assert.NoError(t, w.Batch(t.Context(), "orders", service.MaxBatch, func([][]int64) {
					held.Add(1)
					<-read
				}))
			})
		}
		synctest.Wait()
		atOnce := held.Load()
		_, err := w.batch(t.Context(), "orders", 1000)
		close(read)
		all.Wait()
		require.NoError(t, err, "a small batch waits for no room")
		require.LessOrEqual(t, atOnce, int64(64))
		require.EqualValues(t, clients, held.Load())
	})
}
