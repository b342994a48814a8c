package server_test

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/faketime"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/store"
)

func TestSequencesThatNobodyAskedForFallBack(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))) // past the layouts' epoch
		w := newWorld(t, server.Config{})
		for i := range 300 {
			w.put(fmt.Sprint("tenant-", i), func(*sequence.Row) {})
		}
		w.serve()
		w.put("late", func(*sequence.Row) {})
		time.Sleep(time.Minute + time.Second)
		w.loseDatabase()
		for _, name := range []string{"orders", "tenant-299", "late"} {
			require.Greater(t, w.get("/api/segment/get/"+name).number(), int64(1)<<53, name)
		}
	})
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only ages sync.Pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestUnknownNamesLeaveNothingBehind(t *testing.T) {
	const names, length = 3000, 120
	w := newWorld(t, server.Config{})
	askFor := func(prefix string) {
		for i := range names {
			name := fmt.Sprintf("%s%0*d", prefix, length-1, i)
			require.Equal(t, http.StatusNotFound, w.get("/v1/sequences/"+name+"/next").Code)
			require.Equal(t, http.StatusNotFound,
				w.send(http.MethodPost, "/v1/store/get", `{"biz_tag":"`+name+`"}`, "Content-Type", "application/json").Code)
		}
	}
	askFor("a")
	before := liveHeap()
	askFor("b")
	require.Less(t, liveHeap()-before, int64(names*length/4))
	require.Empty(t, w.IDs.Stats().Sequences)
}

// slowMisses holds up the reads of names that start with "missing".
type slowMisses struct {
	store.Store
	waiting atomic.Int64
	release chan struct{}
}

func (s *slowMisses) Get(ctx context.Context, name string) (sequence.Row, error) {
	if strings.HasPrefix(name, "missing") {
		s.waiting.Add(1)
		<-s.release
	}
	return s.Store.Get(ctx, name)
}

func TestUnknownNamesLeaveRoomForReservations(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		db := &slowMisses{Store: servertest.Memory("orders"), release: make(chan struct{})}
		w := world{Handler: servertest.New(t, db, server.Config{}), t: t}
		w.get("/api/segment/get/orders").ok()
		var flood sync.WaitGroup
		for i := range 50 {
			flood.Go(func() { w.get(fmt.Sprint("/api/segment/get/missing", i)) })
		}
		synctest.Wait()
		waiting, batch := db.waiting.Load(), w.get("/v1/sequences/orders/batch?count=5000")
		close(db.release)
		flood.Wait()
		require.EqualValues(t, 2, waiting)
		require.Contains(t, batch.ok(), `"5001"]`)
	})
}
