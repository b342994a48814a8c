package server_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/allocator/remote"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/server/tokens"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

// Each token's secret is its name.
const teams = `
- {name: draw, token: draw, sequences: ["*"], max_range: 1000}
- {name: status, token: status, sequences: ["*"], rights: [status]}
- {name: remote, token: remote, sequences: ["*"], rights: [remote]}
- {name: hr, token: hr, sequences: [hr/*], rights: [draw, status, remote]}
`

func withTeams(t *testing.T) server.Config {
	list, err := tokens.Parse(teams)
	require.NoError(t, err)
	return server.Config{Tokens: func() *tokens.List { return list }, Metrics: []prom.Option{prom.WithSequenceMetrics("")}}
}

func (w world) as(token, target string) answer {
	return w.get(target, "Authorization", "Bearer "+token)
}

func (w world) postAs(token, call, body string) answer {
	return w.send(http.MethodPost, "/v1/store/"+call, body, "Authorization", "Bearer "+token, "Content-Type", "application/json")
}

func (w world) rows() (rows map[string]sequence.Row) {
	w.db.Edit(func(state *memstore.State) { rows = maps.Clone(state.Rows) })
	return rows
}

// eachRoute passes test the example of each method of each route in the route table.
func eachRoute(t *testing.T, test func(path string, route server.RouteInfo, as func(token string) *http.Request)) {
	open := newWorld(t, server.Config{})
	document := open.openAPI()
	for path, route := range open.Routes() {
		for _, method := range route.Methods {
			item := document.Paths.Value(path)
			test(path, route, func(token string) *http.Request {
				request := exampleOf(t, &routers.Route{Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)}).Request
				request.Header.Set("Authorization", "Bearer "+token)
				return request
			})
		}
	}
}

func TestEveryRouteWantsItsRight(t *testing.T) {
	forAnyToken := []string{"/healthz", "/v1/decode", "/v1/make", "/v1/openapi.yaml", "/decodeSnowflakeId", "/expid", "/transtime", "/makeid"}
	w := newWorld(t, withTeams(t)).withSeries()
	w.as("draw", "/api/segment/get/orders").ok() // an open sequence takes a shorter way
	eachRoute(t, func(path string, _ server.RouteInfo, as func(string) *http.Request) {
		right := "draw"
		if path == "/" || path == "/metrics" {
			right = "status"
		} else if strings.HasPrefix(path, "/v1/store/") {
			right = "remote"
		}
		for _, token := range []string{"draw", "status", "remote"} {
			switch got := w.do(as(token)); {
			case token == right || slices.Contains(forAnyToken, path):
				require.NotContains(t, got.ok(), "lacks the right", path)
				require.NotEmpty(t, got.ok(), path)
			case strings.HasSuffix(path, "Simple"):
				require.Empty(t, got.ok(), path)
			case strings.HasPrefix(path, "/tinyid/"):
				require.Regexp(t, `"code":5,.*lacks the right draw`, got.ok(), path)
			default:
				got.fails(http.StatusForbidden, "forbidden", "lacks the right "+right)
			}
		}
	})
}

// The examples name the sequence orders and the series so. Only one of two worlds has them.
func TestNoRouteTellsOfOrTouchesAnotherTeamsName(t *testing.T) {
	with, empty := newWorld(t, withTeams(t), allocator.WithoutFallback()).withSeries(), servertest.Memory()
	without := world{servertest.New(t, empty, withTeams(t), allocator.WithoutFallback()), t, empty}
	with.put("orders", func(r *sequence.Row) { r.Step, r.MaxStep = 1, 1 }) // so every draw shows in the row
	with.as("draw", "/api/segment/get/orders").ok()
	eachRoute(t, func(path string, route server.RouteInfo, as func(string) *http.Request) {
		before := with.rows()
		got, blank := with.do(as("hr")), without.do(as("hr"))
		require.Equal(t, before, with.rows(), path)
		require.Equal(t, blank.Code, got.Code, path)
		if text := got.Body.String(); text != blank.Body.String() { // as it may by the time or the worker
			require.NotContains(t, text, "orders", path)
			require.False(t, route.Right == tokens.Draw && path != "/genid" && !strings.HasPrefix(path, "/api/snowflake/"), "%s: %s", path, text)
		}
	})
}

func TestMetricsOfATeamAreItsOwn(t *testing.T) {
	w := newWorld(t, withTeams(t))
	w.put("hr/staff", func(*sequence.Row) {})
	w.as("draw", "/v1/sequences/orders/next").ok()
	w.as("hr", "/v1/sequences/HR%2Fstaff/next").ok()
	w.as("hr", "/v1/sequences/orders/next").fails(http.StatusForbidden, "forbidden", "add it to the token's sequences")

	own, all := w.as("hr", "/metrics").ok(), w.as("status", "/metrics").ok()
	require.Contains(t, own, `biz_tag="hr/staff"`)
	require.Contains(t, own, `idalloc_token_requests_total{protocol="http",token="hr"} 3`)
	require.Contains(t, own, `idalloc_token_refusals_total{token="hr"} 1`)
	for _, foreign := range []string{`biz_tag="orders"`, `token="draw"`} {
		require.Contains(t, all, foreign)
		require.NotContains(t, own, foreign)
	}
}

// stuckRow is a store in which the row stuck is locked.
type stuckRow struct{ *memstore.Store }

func (s stuckRow) Advance(ctx context.Context, advance sequence.Advance) (int64, bool, error) {
	if advance.Row.Name == "stuck" {
		return 0, false, store.ErrLocked
	}
	return s.Store.Advance(ctx, advance)
}

func (s stuckRow) Swap(ctx context.Context, old, next sequence.Row) (bool, error) {
	if old.Name == "stuck" {
		return false, store.ErrLocked
	}
	return s.Store.Swap(ctx, old, next)
}

func TestStatusPageOfATeamNamesItsOwn(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		db := servertest.Memory()
		w := world{servertest.New(t, stuckRow{db}, withTeams(t)), t, db}.withSeries()
		w.put("hr/staff", func(*sequence.Row) {})
		w.put("full", func(r *sequence.Row) { r.MaxID, r.MaxValue = 95, sequence.Int(100) })
		w.put("stuck", func(*sequence.Row) {})
		for _, path := range []string{"sequences/hr%2Fstaff", "sequences/full", "series/so"} {
			w.as("draw", "/v1/"+path+"/next").ok()
		}
		w.as("draw", "/v1/sequences/stuck/next")

		own, all := w.as("hr", "/").ok(), w.as("status", "/").ok()
		require.Contains(t, own, "hr/staff")
		for _, foreign := range []string{">full<", ">so<", ">stuck<", "sequence &#34;stuck"} {
			require.Contains(t, all, foreign)
			require.NotContains(t, own, foreign)
		}
		require.NotContains(t, own, "stuck")
		w.put("newborn", func(*sequence.Row) {})
		require.Equal(t, strings.ReplaceAll(w.as("hr", "/?name=unborn").ok(), "unborn", "newborn"), w.as("hr", "/?name=newborn").ok())
	})
}

func TestNoRequestDrawsMoreThanMaxRange(t *testing.T) {
	w := newWorld(t, withTeams(t)).withSeries()
	for _, route := range []string{"/v1/sequences/orders/range", "/v1/sequences/orders/batch", "/v1/series/so/batch"} {
		w.as("draw", route+"?count=1001").fails(http.StatusForbidden, "forbidden", "may draw 1000 numbers at once")
	}
	require.Contains(t, w.as("draw", "/v1/sequences/orders/range?count=1000").ok(), `"first":"1"`)
	require.Len(t, strings.Split(w.as("draw", "/tinyid/id/nextIdSimple?bizType=orders&batchSize=5000").ok(), ","), 1000)
	w.put("wide", func(r *sequence.Row) { r.Step = 1001 })
	require.Contains(t, w.as("draw", "/tinyid/id/nextSegmentId?bizType=wide").ok(), "raise its max_range")
}

func TestBrowserIsAskedAgainForAPasswordWithoutTheRight(t *testing.T) {
	w := newWorld(t, withTeams(t))
	for password, status := range map[string]int{"draw": http.StatusUnauthorized, "status": http.StatusOK} {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.SetBasicAuth("anyone", password)
		require.Equal(t, status, w.do(request).Code)
	}
}

func TestRemoteAllocatorSeesItsTeamAlone(t *testing.T) {
	s := servertest.Start(t, servertest.Memory("orders", "hr/staff"), withTeams(t))
	ids, err := remote.Open(t.Context(), remote.Config{Servers: []string{s.URL}, Token: "hr"}, allocator.WithLogger(servertest.Quiet))
	require.NoError(t, err)
	defer ids.Close()
	opened, err := ids.Preload(t.Context(), "")
	require.NoError(t, err)
	require.Equal(t, 1, opened)
	_, err = ids.Sequence(t.Context(), "orders")
	require.ErrorIs(t, err, allocator.ErrNotFound)
	require.ErrorContains(t, err, `the token "hr" is not for "orders"`)

	staff, err := ids.Sequence(t.Context(), "hr/staff")
	require.NoError(t, err)
	id, err := staff.Next(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 1, id)
}

func TestTeamFencesOnlyForALeaseThatWasReallyLost(t *testing.T) {
	w := newWorld(t, withTeams(t), allocator.WithoutFallback())
	until := time.Now().Unix() + 3600
	report := func() answer {
		return w.postAs("hr", "fence", fmt.Sprintf(`{"rewound":{"worker":7,"until":%d}}`, until))
	}
	swap := func(from, fromToken, to, toToken int64, key string) string {
		reply := w.postAs("hr", "swap_worker", fmt.Sprintf(`{"row":{"worker":7,"until":%d,"token":"%d"},"next":{"until":%d,"token":"%d"},"release_key":%q}`,
			from, fromToken, to, toToken, key)).ok()
		require.Contains(t, reply, `"matched":true`)
		_, key, _ = strings.Cut(reply, `"release_key":"`)
		return strings.TrimSuffix(key, "\"}\n")
	}
	before := w.rows()
	report().fails(http.StatusUnprocessableEntity, "refused", "idalloc fence")
	key := swap(0, 0, until, 5, "")
	require.JSONEq(t, `{"applied":false}`, report().ok())
	swap(until, 5, 0, 0, key)
	report().fails(http.StatusUnprocessableEntity, "refused", "idalloc fence")
	require.Equal(t, before, w.rows())
	require.Contains(t, w.as("hr", "/metrics").ok(), `idalloc_token_refusals_total{token="hr"} 2`)

	swap(0, 0, until, 6, "")
	w.db.Edit(func(state *memstore.State) {
		for i := range state.Workers {
			state.Workers[i].Until, state.Workers[i].Token = 0, 0
		}
	})
	require.JSONEq(t, `{"applied":true}`, report().ok())
	require.NotEqual(t, before, w.rows())
}
