package server_test

import (
	"fmt"
	"net/http"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

func TestServingOpensEverySequence(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))) // past the layouts' epoch
		w := newWorld(t, server.Config{})
		w.serve()
		w.loseDatabase()
		require.True(t, allocator.IsFallback(w.get("/api/segment/get/orders").number()))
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
