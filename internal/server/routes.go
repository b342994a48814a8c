package server

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

//go:embed openapi.yaml
var openAPI []byte

// A handlerFunc has written nothing if it returns an error.
type handlerFunc func(http.ResponseWriter, *http.Request) error

type route struct {
	path    string
	methods []string
	handle  handlerFunc
	// query, unless nil, lists the only parameters allowed.
	query []string
	// timeout stands in for workTimeout.
	timeout time.Duration
	// fail stands in for failAsJSON.
	fail failureWriter
}

var get, getOrPost = []string{http.MethodGet}, []string{http.MethodGet, http.MethodPost}

func (s *Server) routes(metrics []prom.Option) []route {
	fence := storeRoute(httpstore.Fence, s.central.Fence)
	fence.timeout = store.FenceTimeout
	return []route{
		{path: "/v1/sequences/{name}/next", methods: getOrPost, handle: s.next, query: []string{}},
		{path: "/v1/sequences/{name}/batch", methods: getOrPost, handle: s.batch, query: []string{"count"}},
		{path: "/v1/sequences/{name}/range", methods: getOrPost, handle: s.reserveRange, query: []string{"count"}},
		{path: "/v1/series/{name}/next", methods: getOrPost, handle: s.seriesNext, query: []string{"at"}},
		{path: "/v1/series/{name}/batch", methods: getOrPost, handle: s.seriesBatch, query: []string{"count", "at"}},
		{path: "/v1/decode", methods: get, handle: decode, query: []string{"id", "layout", "tz"}},
		{path: "/v1/make", methods: get, handle: makeID, query: []string{"time", "tz", "worker", "sequence", "layout", "version", "type", "method"}},
		{path: "/v1/openapi.yaml", methods: get, handle: serveOpenAPI},

		{path: "/", methods: get, handle: s.statusPage},
		{path: healthPath, methods: get, handle: s.health},
		{path: "/metrics", methods: get, handle: s.metrics(metrics)},

		{path: leafSegmentPath + "{key}", methods: getOrPost, handle: s.leafSegment},
		{path: "/api/snowflake/get/{key}", methods: getOrPost, handle: s.leafSnowflake},
		{path: "/decodeSnowflakeId", methods: getOrPost, handle: s.leafDecode},

		s.tinyidRoute("nextId", failAsTinyid, s.tinyidNext),
		s.tinyidRoute("nextIdSimple", failAsTinyidSimple, s.tinyidNextSimple),
		s.tinyidRoute("nextSegmentId", failAsTinyid, s.tinyidSegment),
		s.tinyidRoute("nextSegmentIdSimple", failAsTinyidSimple, s.tinyidSegmentSimple),

		{path: "/genid", methods: getOrPost, handle: s.vestaGenerate},
		{path: "/expid", methods: getOrPost, handle: s.vestaExplain},
		{path: "/transtime", methods: getOrPost, handle: s.vestaTime},
		{path: "/makeid", methods: getOrPost, handle: s.vestaMake},

		storeRoute(httpstore.Check, s.central.Check),
		storeRoute(httpstore.Get, s.central.Get),
		storeRoute(httpstore.Peek, s.central.Peek),
		storeRoute(httpstore.GetMany, s.central.GetMany),
		storeRoute(httpstore.ListNames, s.central.Names),
		storeRoute(httpstore.Advance, s.central.Advance),
		storeRoute(httpstore.Swap, s.central.Swap),
		storeRoute(httpstore.GetWorker, s.central.Worker),
		storeRoute(httpstore.OldestWorker, s.central.OldestWorker),
		storeRoute(httpstore.SwapWorker, s.central.SwapWorker),
		fence,
	}
}

func (r route) pattern() string {
	if r.path == "/" {
		return "/{$}"
	}
	return r.path
}

func (s *Server) handler(route route) http.Handler {
	if route.fail == nil {
		route.fail = failAsJSON
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		timeout := workTimeout
		if route.timeout != 0 {
			timeout = route.timeout
			// Only a writer with no connection cannot, and it has no deadline either.
			_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(timeout + writeTimeout))
		}
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		r = r.WithContext(ctx)
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		err := route.admit(w, r)
		if err == nil {
			err = route.handle(w, r)
		}
		if err != nil {
			s.fail(w, route.fail, err)
		}
	})
}

func (r route) admit(w http.ResponseWriter, request *http.Request) error {
	method := request.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	if !slices.Contains(r.methods, method) {
		w.Header().Set("Allow", strings.Join(r.methods, ", "))
		return httpError(http.StatusMethodNotAllowed, "method_not_allowed", "use "+strings.Join(r.methods, " or "))
	}
	if err := request.ParseForm(); err != nil {
		return unreadable(fmt.Errorf("cannot read the parameters: %w: percent-encode their values", err))
	}
	if r.query == nil {
		return nil
	}
	return checkParameters(request.Form, r.query)
}

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	reply(w, []string{"application/yaml"}, openAPI)
	return nil
}
