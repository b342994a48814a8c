package server

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/internal/server/central"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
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
	// right is what the token needs. A route that leaves it out is closed to all, unless it is public.
	right  tokens.Rights
	public bool
	// nameIn is the wildcard of path that holds a name, which the token must cover.
	nameIn string
	// tokenInForm lets the token be a parameter.
	tokenInForm bool
	// query, unless nil, lists the only parameters allowed.
	query []string
	// timeout stands in for workTimeout.
	timeout time.Duration
	// fail stands in for failAsJSON.
	fail failureWriter
}

var get, getOrPost = []string{http.MethodGet}, []string{http.MethodGet, http.MethodPost}

func (s *Server) routes(metrics []prom.Option) []route {
	fence := storeRoute(s, httpstore.Fence, central.Client.Fence)
	fence.timeout = store.FenceTimeout
	return []route{
		{path: "/v1/sequences/{name}/next", methods: getOrPost, right: tokens.Draw, nameIn: "name", handle: s.next, query: []string{}},
		{path: "/v1/sequences/{name}/batch", methods: getOrPost, right: tokens.Draw, nameIn: "name", handle: s.batch, query: []string{"count"}},
		{path: "/v1/sequences/{name}/range", methods: getOrPost, right: tokens.Draw, nameIn: "name", handle: s.reserveRange, query: []string{"count"}},
		{path: "/v1/series/{name}/next", methods: getOrPost, right: tokens.Draw, nameIn: "name", handle: s.seriesNext, query: []string{"at"}},
		{path: "/v1/series/{name}/batch", methods: getOrPost, right: tokens.Draw, nameIn: "name", handle: s.seriesBatch, query: []string{"count", "at"}},
		{path: "/v1/decode", methods: get, right: tokens.AnyRight, handle: decode, query: []string{"id", "layout", "tz"}},
		{path: "/v1/make", methods: get, right: tokens.AnyRight, handle: makeID, query: []string{"time", "tz", "worker", "sequence", "layout", "version", "type", "method"}},
		{path: "/v1/openapi.yaml", methods: get, right: tokens.AnyRight, handle: serveOpenAPI},

		{path: "/", methods: get, right: tokens.Status, handle: s.statusPage},
		{path: healthPath, methods: get, public: true, handle: s.health},
		{path: "/metrics", methods: get, right: tokens.Status, handle: s.metrics(metrics)},

		{path: leafSegmentPath + "{key}", methods: getOrPost, right: tokens.Draw, nameIn: "key", handle: s.leafSegment},
		{path: "/api/snowflake/get/{key}", methods: getOrPost, right: tokens.Draw, handle: s.leafSnowflake},
		{path: "/decodeSnowflakeId", methods: getOrPost, right: tokens.AnyRight, handle: s.leafDecode},

		tinyidRoute("nextId", failAsTinyid, s.tinyidNext),
		tinyidRoute("nextIdSimple", failAsTinyidSimple, s.tinyidNextSimple),
		tinyidRoute("nextSegmentId", failAsTinyid, s.tinyidSegment),
		tinyidRoute("nextSegmentIdSimple", failAsTinyidSimple, s.tinyidSegmentSimple),

		{path: "/genid", methods: getOrPost, right: tokens.Draw, handle: s.vestaGenerate},
		{path: "/expid", methods: getOrPost, right: tokens.AnyRight, handle: s.vestaExplain},
		{path: "/transtime", methods: getOrPost, right: tokens.AnyRight, handle: s.vestaTime},
		{path: "/makeid", methods: getOrPost, right: tokens.AnyRight, handle: s.vestaMake},

		storeRoute(s, httpstore.Check, central.Client.Check),
		storeRoute(s, httpstore.Get, central.Client.Get),
		storeRoute(s, httpstore.Peek, central.Client.Peek),
		storeRoute(s, httpstore.GetMany, central.Client.GetMany),
		storeRoute(s, httpstore.ListNames, central.Client.Names),
		storeRoute(s, httpstore.Advance, central.Client.Advance),
		storeRoute(s, httpstore.Swap, central.Client.Swap),
		storeRoute(s, httpstore.GetWorker, central.Client.Worker),
		storeRoute(s, httpstore.OldestWorker, central.Client.OldestWorker),
		storeRoute(s, httpstore.SwapWorker, central.Client.SwapWorker),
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
		token, err := s.admit(w, r, route)
		if err == nil {
			err = route.handle(w, r.WithContext(withToken(ctx, token)))
		}
		switch {
		case errors.Is(err, errSignIn):
			s.fail(w, failAsSignIn, err)
		case err != nil:
			s.usage.failed(token, service.FailureOf(err))
			s.fail(w, route.fail, err)
		}
	})
}

// admit checks a request's token and form. It returns a token that it knows even with an error.
func (s *Server) admit(w http.ResponseWriter, r *http.Request, route route) (*tokens.Token, error) {
	// A stranger's form is read only where it may hold the token.
	if route.public || route.tokenInForm {
		if err := route.readForm(w, r); err != nil || route.public {
			return nil, err
		}
	}
	token, err := s.identify(w, r, route)
	if err != nil {
		return nil, err
	}
	s.usage.count(token, protocolHTTP, 1)
	if err := token.CheckRight(route.right); err != nil {
		return token, err
	}
	if route.nameIn != "" {
		if err := token.CheckName(r.PathValue(route.nameIn)); err != nil {
			return token, err
		}
	}
	return token, route.readForm(w, r)
}

func (r route) readForm(w http.ResponseWriter, request *http.Request) error {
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
