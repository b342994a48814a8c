package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/prom"
)

const (
	healthPath    = "/healthz"
	statsLifetime = time.Second
	scrapesAtOnce = 4
)

// The states of a server.
const (
	stateOK          = "ok"
	stateFallback    = "fallback"
	stateUnavailable = "unavailable"
)

func stateOf(stats allocator.Stats) string {
	switch {
	case stats.Database.Up:
		return stateOK
	case stats.Lease.Ready:
		return stateFallback
	}
	return stateUnavailable
}

// health passes in an outage that the fallback covers, or a load balancer would
// drop every server at once. It names no cause, since it wants no token.
func (s *Server) health(w http.ResponseWriter, _ *http.Request) error {
	state, status := stateOK, http.StatusOK
	if !databaseUp(s.ids) {
		state = stateOf(s.stats.get(s.ids))
	}
	if state == stateUnavailable {
		status = http.StatusServiceUnavailable
	}
	replyJSON(w, status, map[string]string{"status": state})
	return nil
}

// databaseUp takes constant time, which Stats does not.
func databaseUp(ids *allocator.Allocator) bool {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	return ids.Wait(ended) == nil
}

// recentStats spares the allocator a walk over all sequences for each request.
type recentStats struct {
	mu    sync.Mutex
	taken time.Time
	stats allocator.Stats
}

func (r *recentStats) get(ids *allocator.Allocator) allocator.Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.taken) >= statsLifetime || r.stats.Database.Up != databaseUp(ids) {
		r.stats, r.taken = ids.Stats(), time.Now()
	}
	return r.stats
}

func newFailureCounter() *prometheus.CounterVec {
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "idalloc_http_failures_total", Help: "Requests that were answered with an error, by its code.",
	}, []string{"code"})
	failures.WithLabelValues(stateUnavailable) // a rate needs the 0 before the first failure
	return failures
}

func (s *Server) metrics(options []prom.Option) handlerFunc {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prom.NewCollector(s.ids, options...), s.failures,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: scrapesAtOnce})
	return func(w http.ResponseWriter, r *http.Request) error {
		handler.ServeHTTP(w, r)
		return nil
	}
}
