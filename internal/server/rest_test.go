package server_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
)

func TestNextGivesIDsAsStrings(t *testing.T) {
	w := newWorld(t, server.Config{})
	require.JSONEq(t, `{"id":"1"}`, w.get("/v1/sequences/orders/next").ok())
	require.JSONEq(t, `{"id":"2"}`, w.send(http.MethodPost, "/v1/sequences/ORDERS/next", "").ok())

	w.put("down", func(r *sequence.Row) { r.IncrementBy, r.MaxID = -1, -1<<62 })
	require.JSONEq(t, `{"id":"-4611686018427387904"}`, w.get("/v1/sequences/down/next").ok())
}

func TestAnyNameFitsInAPath(t *testing.T) {
	w := newWorld(t, server.Config{})
	for _, name := range []string{"tenant/7", "订单", "a b+c", "100%", "why?#", "a//b", "next"} {
		w.put(name, func(*sequence.Row) {})
		require.JSONEq(t, `{"id":"1"}`, w.get("/v1/sequences/"+url.PathEscape(name)+"/next").ok(), name)
		require.Equal(t, "2", w.get("/api/segment/get/"+url.PathEscape(name)).ok(), name)
	}
	w.get("/api/segment/get/tenant/7").fails(http.StatusNotFound, "no_route", "%2F")
}

func TestBatch(t *testing.T) {
	w := newWorld(t, server.Config{})
	next := 1
	for _, count := range []int{1, 2048, 2049, 100_000} {
		var batch struct{ IDs []string }
		require.NoError(t, json.Unmarshal([]byte(w.get("/v1/sequences/orders/batch?count="+strconv.Itoa(count)).ok()), &batch))
		want := make([]string, count)
		for i := range want {
			want[i], next = strconv.Itoa(next), next+1
		}
		require.Equal(t, want, batch.IDs)
	}
	form := w.send(http.MethodPost, "/v1/sequences/orders/batch", "count=1", "Content-Type", "application/x-www-form-urlencoded")
	require.JSONEq(t, `{"ids":["`+strconv.Itoa(next)+`"]}`, form.ok())
}

func TestRange(t *testing.T) {
	w := newWorld(t, server.Config{})
	w.get("/v1/sequences/orders/next").ok()
	require.JSONEq(t, `{"first":"1001","last":"10000001000","increment_by":"1","count":10000000000}`,
		w.send(http.MethodPost, "/v1/sequences/orders/range?count=10000000000", "").ok())

	w.put("down", func(r *sequence.Row) { r.IncrementBy, r.MaxID, r.MinValue = -5, 20, sequence.Int(0) })
	w.get("/v1/sequences/down/range?count=6").fails(http.StatusConflict, "exhausted", "5 numbers left")
	require.JSONEq(t, `{"first":"20","last":"0","increment_by":"-5","count":5}`, w.get("/v1/sequences/down/range?count=5").ok())

	w.put("events", func(r *sequence.Row) { r.Kind = sequence.KindSnowflake })
	w.get("/v1/sequences/events/range?count=5").fails(http.StatusBadRequest, "bad_request", "kind snowflake")
	w.put("short", func(r *sequence.Row) { r.FailoverGap = sequence.Int(5000) })
	w.get("/v1/sequences/short/range?count=5001").fails(http.StatusBadRequest, "bad_request", "up to 5000")
	w.get("/v1/sequences/missing/range?count=5").fails(http.StatusNotFound, "not_found", "idalloc create")
	w.loseDatabase()
	w.get("/v1/sequences/orders/range?count=5").fails(http.StatusServiceUnavailable, "unavailable", "not consecutive")
}

func TestBadRequestsDrawNothing(t *testing.T) {
	w := newWorld(t, server.Config{})
	for target, advice := range map[string]string{
		"/v1/sequences/orders/batch":                          "count is missing",
		"/v1/sequences/orders/batch?count=0":                  "1 to 100000",
		"/v1/sequences/orders/batch?count=100001":             "1 to 100000",
		"/v1/sequences/orders/batch?count=1e3":                "whole number",
		"/v1/sequences/orders/batch?count=1&count=2":          "give it once",
		"/v1/sequences/orders/batch?n=5":                      "takes count",
		"/v1/sequences/orders/batch?count=%zz":                "percent-encode",
		"/v1/sequences/orders/range":                          "count is missing",
		"/v1/sequences/orders/range?count=0":                  "1 to 10000000000",
		"/v1/sequences/orders/range?count=10000000001":        "1 to 10000000000",
		"/v1/sequences/orders/next?count=5":                   "batch?count=N",
		"/v1/sequences/%20orders/next":                        "remove the space",
		"/v1/sequences/%FF/next":                              "UTF-8",
		"/v1/sequences/" + strings.Repeat("x", 129) + "/next": "1 to 128",
		"/v1/decode":                             "id is missing",
		"/v1/decode?id=banana":                   "banana",
		"/v1/decode?id=1&layout=flake":           "unknown layout",
		"/v1/decode?id=1&tz=Mars":                "unknown time zone",
		"/v1/make":                               "time is missing",
		"/v1/make?time=1999-01-01":               "before layout snowflake begins",
		"/v1/make?time=2026-03-01&worker=1024":   "0 to 1023",
		"/v1/make?time=2026-03-01&sequence=4096": "0 to 4095",
		"/v1/make?time=2026-03-01&method=1":      "no method field",
	} {
		w.get(target).fails(http.StatusBadRequest, "bad_request", advice)
	}
	require.JSONEq(t, `{"id":"1"}`, w.get("/v1/sequences/orders/next").ok())
}

func TestStatusCodes(t *testing.T) {
	w := newWorld(t, server.Config{})
	w.put("short", func(r *sequence.Row) { r.MaxValue = sequence.Int(2) })
	w.put("broken", func(r *sequence.Row) { r.Step = 0 })
	w.put("strict", func(r *sequence.Row) { r.Fallback = sequence.FallbackNone })

	w.get("/v1/sequences/missing/next").fails(http.StatusNotFound, "not_found", "idalloc create")
	w.get("/v1/sequences/short/batch?count=3").fails(http.StatusConflict, "exhausted", "max_value")
	w.get("/v1/sequences/broken/next").fails(http.StatusConflict, "invalid_sequence", "step is 0")
	w.get("/v1/sequences").fails(http.StatusNotFound, "no_route", "openapi.yaml")
	refused := w.send(http.MethodDelete, "/v1/sequences/orders/next", "")
	refused.fails(http.StatusMethodNotAllowed, "method_not_allowed", "GET or POST")
	require.Equal(t, "GET, POST", refused.Header().Get("Allow"))

	w.get("/v1/sequences/strict/next").ok()
	w.loseDatabase()
	down := w.get("/v1/sequences/strict/next")
	down.fails(http.StatusServiceUnavailable, "unavailable", "the cable is cut")
	require.Equal(t, "1", down.Header().Get("Retry-After"))
	w.get("/v1/sequences/missing/next").fails(http.StatusServiceUnavailable, "unavailable", "the cable is cut")
}

func TestMakeAndDecode(t *testing.T) {
	w := newWorld(t, server.Config{})
	id := strconv.FormatInt((1772375400000-1585286065061)<<22|7<<12|9, 10)
	for _, when := range []string{
		"2026-03-01T14:30:00Z", "1772375400000", "2026-03-01T22:30:00%2B08:00",
		"2026-03-01T22:30:00+08:00", "2026-03-01+14:30", "2026-03-01+22:30:00&tz=+08:00", "2026/3/1+22:30&tz=Asia/Shanghai",
	} {
		require.JSONEq(t, `{"id":"`+id+`"}`, w.get("/v1/make?worker=7&sequence=9&time="+when).ok(), when)
	}
	require.JSONEq(t,
		`{"id":"`+id+`","layout":"snowflake","time":"2026-03-01T22:30:00.000+08:00","unix_ms":1772375400000,"worker":7,"sequence":9,"version":0}`,
		w.get("/v1/decode?tz=Asia/Shanghai&id="+id).ok())
	require.Contains(t, w.get("/v1/decode?layout=ulid&id=01ARZ3NDEKTSV4RRFFQ69G5FAV").ok(), `"unix_ms":1469922850259`)
	require.JSONEq(t, `{"id":"1042","layout":"sequence"}`, w.get("/v1/decode?id=1042").ok())
	require.JSONEq(t, `{"id":"3041766893334270204"}`, w.get("/v1/make?layout=vesta&method=2&time=2105424126000&worker=252&sequence=503524").ok())
}
