// Package server publishes an allocator over HTTP: REST routes, the routes of
// Leaf, tinyid and vesta, and the store that remote allocators reserve from.
package server

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/server/central"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/snowflake"
)

// Config says what a server publishes, and to whom. The caller closes IDs and
// Reader.
type Config struct {
	IDs      *allocator.Allocator
	Controls settings.Controls // of IDs
	// Reader reads rows for the status page and the metrics, on connections of its own.
	Reader service.RowReader

	// Token, if set, is wanted on every route but /healthz.
	Token string
	// NoAuth serves anyone who can connect. With neither, the server serves this machine alone.
	NoAuth bool

	// Vesta is the layout of vesta's routes; nil for [snowflake.Vesta].
	Vesta *snowflake.Layout
	// Zone is where Leaf's and vesta's routes show times; nil for the local one.
	Zone    *time.Location
	Metrics []prom.Option
	Logger  *slog.Logger
}

// A Server is an [http.Handler].
type Server struct {
	ids     *allocator.Allocator
	service *service.Service
	central *central.Service
	access  access
	vesta   *snowflake.Layout
	zone    *time.Location
	log     *slog.Logger

	mux      *http.ServeMux
	failures *prometheus.CounterVec
}

// New returns a server, which [Server.Serve] runs.
func New(config Config) (*Server, error) {
	vesta, err := cmp.Or(config.Vesta, snowflake.Vesta).With(snowflake.Method, vestaByREST)
	if err != nil {
		return nil, err
	}
	relay := config.Controls.Store()
	relay.Once = true
	s := &Server{
		ids: config.IDs, central: central.New(relay), access: access{[]byte(config.Token), config.NoAuth},
		vesta: vesta, zone: cmp.Or(config.Zone, time.Local), log: cmp.Or(config.Logger, slog.Default()),
		mux: http.NewServeMux(), failures: newFailureCounter(),
	}
	s.service = service.New(service.Config{IDs: config.IDs, Controls: config.Controls, Reader: config.Reader, Logger: s.log})
	for _, route := range s.routes(config.Metrics) {
		s.mux.Handle(route.pattern(), s.handler(route))
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.fail(w, failAsJSON, errNoRoute) })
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
	if err := s.access.check(w, r); err != nil {
		write := failAsJSON
		if errors.Is(err, errSignIn) {
			write = failAsSignIn
		}
		s.fail(w, write, err)
		return
	}
	// The busiest route skips the mux, for a sequence that is open already.
	if key, ok := strings.CutPrefix(r.URL.Path, leafSegmentPath); ok && r.Method == http.MethodGet {
		if sequence := s.service.Known(key); sequence != nil && !strings.Contains(key, "/") {
			id, err := sequence.Next(r.Context())
			if err := replyAsLeaf(w, r, id, err); err != nil {
				s.fail(w, failAsJSON, err)
			}
			return
		}
	}
	s.mux.ServeHTTP(w, r)
}
