package server_test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

func TestHealthPassesWhileTheFallbackCovers(t *testing.T) {
	w := newWorld(t, server.Config{})
	require.JSONEq(t, `{"status":"ok"}`, w.get("/healthz").ok())
	w.loseDatabase()
	require.JSONEq(t, `{"status":"fallback"}`, w.get("/healthz").ok())
}

func TestHealthFailsWithNeitherDatabaseNorLease(t *testing.T) {
	db := servertest.Memory()
	db.Edit(func(state *memstore.State) {
		for i := range state.Workers {
			state.Workers[i].Until = time.Now().AddDate(1, 0, 0).Unix()
		}
	})
	w := world{servertest.New(t, db, server.Config{}), t, db}
	w.get("/healthz").ok()
	w.get("/genid").fails(http.StatusServiceUnavailable, "unavailable", "idalloc workers")
	require.Contains(t, w.get("/").ok(), "an outage would have no fallback")
	w.loseDatabase()
	got := w.get("/healthz")
	require.Equal(t, http.StatusServiceUnavailable, got.Code)
	require.JSONEq(t, `{"status":"unavailable"}`, got.Body.String())
	require.Contains(t, w.get("/").ok(), "there is no fallback")
}

func TestMetricsNameSequencesOnlyIfAsked(t *testing.T) {
	scrape := func(options ...prom.Option) string {
		w := newWorld(t, server.Config{Metrics: options})
		w.get("/v1/sequences/orders/batch?count=5").ok()
		w.get("/v1/sequences/missing/next")
		return w.get("/metrics").ok()
	}
	plain := scrape()
	require.Contains(t, plain, `idalloc_ids_total{source="number"} 5`)
	require.Contains(t, plain, `idalloc_http_failures_total{code="not_found"} 1`)
	require.NotContains(t, plain, "orders")
	require.Contains(t, scrape(prom.WithSequenceMetrics("")), `biz_tag="orders"`)
}

func TestOneScrapeFindsWhatNoRequestHasMet(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		w := newWorld(t, server.Config{})
		w.put("short", func(r *sequence.Row) { r.MaxValue = sequence.Int(100) })
		require.Contains(t, w.get("/metrics").ok(), "idalloc_used_ratio 0\n")

		w.db.Edit(func(state *memstore.State) { state.Rows["short"] = state.Rows["short"].ReservedThrough(95) })
		time.Sleep(3 * time.Second)
		require.Contains(t, w.get("/metrics").ok(), "idalloc_used_ratio 0.95\n")

		w.db.Edit(func(state *memstore.State) { state.Failure = errors.New("the cable is cut") })
		time.Sleep(3 * time.Second)
		require.Contains(t, w.get("/metrics").ok(), "idalloc_database_up 0\n")
	})
}
