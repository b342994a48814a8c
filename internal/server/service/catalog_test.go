package service_test

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/service"
)

func TestSequencesThatNobodyAskedForFallBack(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		for i := range 300 {
			w.put(fmt.Sprint("tenant-", i))
		}
		w.start()
		w.put("late")
		require.Nil(t, w.Known("late"))
		time.Sleep(time.Minute + time.Second)
		require.Equal(t, service.HealthOK, w.Health())
		w.loseDatabase()
		require.Equal(t, service.HealthFallback, w.Health())
		for _, name := range []string{"ORDERS", "tenant-299", "late"} {
			id, err := w.Next(t.Context(), name)
			require.NoError(t, err)
			require.Greater(t, id, int64(sequence.FallbackFloor), name)
		}
	})
}

func TestUnknownNamesLeaveRoomForReservations(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		w.start()
		var flood sync.WaitGroup
		defer flood.Wait()
		for i := range 50 {
			flood.Go(func() {
				_, err := w.Next(t.Context(), fmt.Sprint("missing", i))
				assert.ErrorIs(t, err, allocator.ErrNotFound)
			})
		}
		synctest.Wait()
		require.EqualValues(t, 2, w.db.waiting.Load())
		began := time.Now()
		_, err := w.batch(t.Context(), "orders", 5000)
		require.NoError(t, err)
		require.Zero(t, time.Since(began))
	})
}
