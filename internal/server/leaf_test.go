package server_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

var china = time.FixedZone("CST", 8*60*60)

func TestLeafSegment(t *testing.T) {
	w := newWorld(t, server.Config{})
	first := w.get("/api/segment/get/orders")
	require.Equal(t, "1", first.ok())
	require.Equal(t, "text/plain;charset=UTF-8", first.Header().Get("Content-Type"))
	require.Equal(t, "2", w.get("/api/segment/get/Orders?_=1700000000").ok())
	require.Equal(t, "3", w.send(http.MethodPost, "/api/segment/get/orders", "").ok())
	typed := w.get("/api/segment/get/orders", "Accept", "application/json, application/*+json")
	require.Equal(t, "4", typed.ok())
	require.Equal(t, "application/json", typed.Header().Get("Content-Type"))

	w.put("short", func(r *sequence.Row) { r.MaxValue = sequence.Int(1) })
	w.get("/api/segment/get/short").ok()
	w.get("/api/segment/get/short").fails(http.StatusInternalServerError, "exhausted", "max_value")
	w.get("/api/segment/get/missing").fails(http.StatusInternalServerError, "not_found", "idalloc create")

	w.loseDatabase()
	require.True(t, allocator.IsFallback(w.get("/api/segment/get/orders").number()))
}

func TestLeafSnowflakeHasLeafsEpoch(t *testing.T) {
	w := newWorld(t, server.Config{})
	id := w.get("/api/snowflake/get/anything").number()
	require.WithinDuration(t, time.Now(), time.UnixMilli(id>>22+1288834974657), time.Minute)
	require.Equal(t, w.IDs.Stats().Lease.Worker, id>>12&1023)
}

func TestLeafDecode(t *testing.T) {
	w := newWorld(t, server.Config{Zone: china})
	require.JSONEq(t, `{"timestamp":"1588421624602(2020-05-02 20:13:44.602)","workerId":"619","sequenceId":"18"}`,
		w.get("/decodeSnowflakeId?snowflakeId=1256557484213448722").ok())
	require.Contains(t, w.get("/decodeSnowflakeId?snowflakeId=banana").ok(), `{"errorMsg":`)
}

// With one worker for all, only their leases keep the servers apart.
func TestSnowflakeRoutesNeverRepeatAcrossServersAndRestarts(t *testing.T) {
	db := servertest.Memory()
	db.Edit(func(state *memstore.State) { state.Workers = state.Workers[:1] })
	seen := map[int64]bool{}
	var running []world
	for start := range 6 {
		running = append(running, world{servertest.New(t, db, server.Config{}), t, db})
		for _, w := range running {
			for range 50 {
				for _, target := range []string{"/api/snowflake/get/a", "/api/snowflake/get/b", "/genid"} {
					id := w.get(target).number()
					require.False(t, seen[id], "%s repeated %d", target, id)
					seen[id] = true
				}
			}
		}
		// The first three stop cleanly. The others go on beside their successors.
		if start < 3 {
			require.NoError(t, running[0].IDs.Close())
			running = nil
		}
	}
}
