package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/internal/server/service"
)

const (
	healthPath    = "/healthz"
	scrapesAtOnce = 4
)

// health passes in an outage that the fallback covers, or a load balancer would
// drop every server at once. It names no cause, since it wants no token.
func (s *Server) health(w http.ResponseWriter, _ *http.Request) error {
	health, status := s.service.Health(), http.StatusOK
	if health == service.HealthUnavailable {
		status = http.StatusServiceUnavailable
	}
	replyJSON(w, status, map[string]service.Health{"status": health})
	return nil
}

func newFailureCounter() *prometheus.CounterVec {
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "idalloc_http_failures_total", Help: "Requests that were answered with an error, by its code.",
	}, []string{"code"})
	failures.WithLabelValues(string(service.CodeUnavailable)) // a rate needs the 0 before the first failure
	return failures
}

func (s *Server) metrics(options []prom.Option) handlerFunc {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prom.NewCollector(s.ids, options...), s.failures,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: scrapesAtOnce})
	return func(w http.ResponseWriter, r *http.Request) error {
		s.service.Check(r.Context())
		handler.ServeHTTP(w, r)
		return nil
	}
}
