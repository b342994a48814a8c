package server_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

// withSeries adds the series so.
func (w world) withSeries() world {
	definition, err := series.Definition{Name: "so", Format: "SO-{yyyy}{mm}{dd}-{n:4}", Zone: "+08:00"}.Complete()
	require.NoError(w.t, err)
	w.db.PutSeries(definition)
	return w
}

// onFirstOfMarch runs test at 01:00 on 1 March 2026 in the series' zone, which is still February in UTC.
func onFirstOfMarch(t *testing.T, test func(*testing.T, world)) {
	faketime.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 2, 28, 17, 0, 0, 0, time.UTC)))
		test(t, newWorld(t, server.Config{}).withSeries())
	})
}

func TestSeries(t *testing.T) {
	onFirstOfMarch(t, func(t *testing.T, w world) {
		require.JSONEq(t, `{"number":"SO-20260301-0001"}`, w.get("/v1/series/so/next").ok())
		require.JSONEq(t, `{"numbers":["SO-20260301-0002","SO-20260301-0003"]}`, w.send(http.MethodPost, "/v1/series/SO/batch?count=2", "").ok())
		for i, at := range []string{"2026-02-14", "2026/2/14+23:59", "2026-02-13T16:00:00Z", "2026-02-14T00:00:00+08:00"} {
			require.Contains(t, w.get("/v1/series/so/next?at="+at).ok(), fmt.Sprintf("SO-20260214-%04d", i+1), at)
		}
		require.Contains(t, w.get("/v1/series/so/batch?count=1&at=2026-03-02").ok(), "SO-20260302-0001")
		require.NotContains(t, w.get("/").ok(), "_series:")

		w.loseDatabase()
		w.get("/v1/series/so/next").fails(http.StatusServiceUnavailable, "unavailable", "the cable is cut")
	})
}

func TestBadRequestsForSeriesAddNoRow(t *testing.T) {
	onFirstOfMarch(t, func(t *testing.T, w world) {
		for target, advice := range map[string]string{
			"so/batch":              "count is missing",
			"so/batch?count=1001":   "1 to 1000",
			"so/next?count=2":       "takes at",
			"so/next?at=banana":     "banana",
			"so/next?at=2026-03-03": "2026-03-03",
			"so/next?at=2016-02-01": "over 10 years ago",
			"%20so/next":            "remove the space",
		} {
			w.get("/v1/series/"+target).fails(http.StatusBadRequest, "bad_request", advice)
		}
		w.get("/v1/series/orders/next").fails(http.StatusNotFound, "not_found", "idalloc series create")
		names, err := w.db.Names(t.Context(), "")
		require.NoError(t, err)
		require.Equal(t, []string{"orders"}, names)
	})
}
