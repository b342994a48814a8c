package allocator_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

func smallGap(r *sequence.Row) { r.Step, r.MaxStep, r.FailoverGap = 10, 10, sequence.Int(20) }

// backUp returns what takes the sequences back to the present, and leaves id_server and the workers alone.
func (w *world) backUp() (restore func()) {
	var backup memstore.State
	w.Edit(func(s *memstore.State) { backup = s.Clone() })
	return func() { w.Edit(func(s *memstore.State) { s.Rows = backup.Rows }) }
}

func TestAfterAFenceAnIdleSequenceMovesPastWhatThisProcessReserved(t *testing.T) {
	for name, fence := range map[string]func(w *world, meet func()){
		"by this process": func(w *world, meet func()) {
			w.Edit(func(s *memstore.State) { s.Server.Restored = true })
			meet()
		},
		"by another, which the lease shows": func(w *world, _ func()) {
			_, err := w.Fence(w.t.Context(), store.Fence{Manual: true})
			require.NoError(w.t, err)
			time.Sleep(time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.define("idle", smallGap)
				w.define("other", smallGap)
				restore, ids := w.backUp(), w.open()
				last := w.draw(w.sequence(ids, "idle"), 500)
				time.Sleep(3 * time.Minute)
				restore()
				fence(w, func() { w.sequence(ids, "other") })
				synctest.Wait()
				require.Greater(t, w.draw(w.sequence(w.open(), "idle"), 1), last)
			})
		})
	}
}

func TestRangesAndTheBufferRepeatNoneOfEachOthersNumbers(t *testing.T) {
	for _, rangeFirst := range []bool{true, false} {
		inWorld(t, func(t *testing.T, w *world) {
			w.define("orders", smallGap)
			var controls settings.Controls
			orders := w.sequence(w.open(settings.WithControls(&controls)), "orders")
			synctest.Wait()
			restore := w.backUp()
			ways := map[bool]func() (last int64){
				false: func() int64 { return w.draw(orders, 100) },
				true: func() (last int64) {
					for range 5 {
						taken, err := controls.ReserveRange(t.Context(), "orders", reserve.Exactly(20))
						require.NoError(t, err)
						last = taken.Last()
					}
					return last
				},
			}
			last := ways[rangeFirst]()
			restore()
			require.Greater(t, ways[!rangeFirst]()-50, last)
			synctest.Wait()
			require.Contains(t, w.logged(), "the sequence skipped ahead")
		})
	}
}
