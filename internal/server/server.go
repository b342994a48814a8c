// Package server publishes an allocator over HTTP: REST routes, the routes of
// Leaf, tinyid and vesta, and the store that remote allocators reserve from.
// It also runs the Redis protocol, on the same service.
package server

import (
	"cmp"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/server/central"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
	"github.com/idalloc/idalloc/snowflake"
)

// Config says what a server publishes, and to whom. The caller closes IDs and
// Reader.
type Config struct {
	IDs      *allocator.Allocator
	Controls settings.Controls // of IDs
	// Reader reads rows for the status page and the metrics, on connections of its own.
	Reader service.RowReader

	// Tokens returns the tokens in force, one of which every route but /healthz wants.
	Tokens func() *tokens.List
	// Token is the only one if Tokens is nil.
	Token string
	// NoAuth serves anyone who can connect. With no token and without it, the server serves this machine alone.
	NoAuth bool

	// Redis, unless it is nil, is where [Server.Serve] also answers Redis clients.
	Redis net.Listener

	// Vesta is the layout of vesta's routes; nil for [snowflake.Vesta].
	Vesta *snowflake.Layout
	// Zone is where Leaf's and vesta's routes show times; nil for the local one.
	Zone    *time.Location
	Metrics []prom.Option
	Logger  *slog.Logger
}

func (c Config) tokens() func() *tokens.List {
	if c.Tokens != nil {
		return c.Tokens
	}
	list := tokens.Open()
	if c.Token != "" {
		list = tokens.Single(c.Token)
	}
	return func() *tokens.List { return list }
}

const protocolHTTP = "http"

// A Server is an [http.Handler].
type Server struct {
	ids     *allocator.Allocator
	service *service.Service
	central *central.Service
	vesta   *snowflake.Layout
	zone    *time.Location
	log     *slog.Logger

	tokens func() *tokens.List
	noAuth bool

	usage    *usage
	mux      *http.ServeMux
	failures *prometheus.CounterVec

	redis         net.Listener
	redisFailures *prometheus.CounterVec
}

// New returns a server, which [Server.Serve] runs.
func New(config Config) (*Server, error) {
	vesta, err := cmp.Or(config.Vesta, snowflake.Vesta).With(snowflake.Method, vestaByREST)
	if err != nil {
		return nil, err
	}
	s := &Server{
		ids: config.IDs, tokens: config.tokens(), noAuth: config.NoAuth,
		vesta: vesta, zone: cmp.Or(config.Zone, time.Local), log: cmp.Or(config.Logger, slog.Default()),
		mux: http.NewServeMux(), failures: newFailureCounter(protocolHTTP),
		redis: config.Redis, redisFailures: newFailureCounter(protocolRedis),
	}
	s.usage = newUsage(s.log)
	s.service = service.New(service.Config{IDs: config.IDs, Controls: config.Controls, Reader: config.Reader, Logger: s.log})
	s.central = central.New(s.service.Relay())
	for _, route := range s.routes(config.Metrics) {
		s.mux.Handle(route.pattern(), s.handler(route))
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		_, err := s.identify(w, r, route{})
		s.fail(w, failAsJSON, cmp.Or(err, errNoRoute))
	})
	return s, nil
}

// Header values are shared, since Header.Set would allocate for each request.
var (
	noStore   = []string{"no-store"}
	typeJSON  = []string{"application/json"}
	typePlain = []string{"text/plain;charset=UTF-8"}
)

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header()["Cache-Control"] = noStore
	if err := s.checkHost(r); err != nil {
		s.fail(w, failAsJSON, err)
	} else if !s.serveLeafSegment(w, r) {
		s.mux.ServeHTTP(w, r)
	}
}

// serveLeafSegment answers the busiest route without the mux, for a sequence that
// is open already. It leaves every refusal to the mux.
func (s *Server) serveLeafSegment(w http.ResponseWriter, r *http.Request) (served bool) {
	key, ok := strings.CutPrefix(r.URL.Path, leafSegmentPath)
	if !ok || r.Method != http.MethodGet || strings.Contains(key, "/") {
		return false
	}
	token, sequence := s.findToken(bearer(r)), s.service.Known(key)
	if token == nil || token.CheckRight(tokens.Draw) != nil || !token.Covers(key) || sequence == nil {
		return false
	}
	s.usage.count(token, protocolHTTP, 1)
	id, err := sequence.Next(r.Context())
	if err := replyAsLeaf(w, r, id, err); err != nil {
		s.fail(w, failAsJSON, err)
	}
	return true
}
