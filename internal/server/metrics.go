package server

import (
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"golang.org/x/sync/semaphore"

	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

const scrapesAtOnce = 4

func newFailureCounter(protocol string) *prometheus.CounterVec {
	failures := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "idalloc_" + protocol + "_failures_total", Help: "Requests that were answered with an error, by its code.",
	}, []string{"code"})
	failures.WithLabelValues(string(service.CodeUnavailable)) // a rate needs the 0 before the first failure
	return failures
}

func (s *Server) metrics(options []prom.Option) handlerFunc {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prom.NewCollector(s.ids, options...), s.failures, s.usage.requests, s.usage.refusals,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if s.redis != nil {
		registry.MustRegister(s.redisFailures)
	}
	scrapes := semaphore.NewWeighted(scrapesAtOnce)
	return func(w http.ResponseWriter, r *http.Request) error {
		s.service.Check(r.Context())
		if !scrapes.TryAcquire(1) {
			return service.Failure{Code: service.CodeBusy, Message: "too many scrapes are under way: try again"}
		}
		defer scrapes.Release(1)
		promhttp.HandlerFor(visibleTo(tokenOf(r), registry), promhttp.HandlerOpts{}).ServeHTTP(w, r)
		return nil
	}
}

// visibleTo leaves out the metrics of sequences that token does not cover, and those of other tokens.
func visibleTo(token *tokens.Token, all prometheus.Gatherer) prometheus.Gatherer {
	if token.CoversAll() {
		return all
	}
	isForeign := func(label *dto.LabelPair) bool {
		return label.GetName() == "biz_tag" && !token.Covers(label.GetValue()) || label.GetName() == "token" && label.GetValue() != token.Name
	}
	return prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		families, err := all.Gather()
		for _, family := range families {
			family.Metric = slices.DeleteFunc(family.Metric, func(m *dto.Metric) bool { return slices.ContainsFunc(m.Label, isForeign) })
		}
		return slices.DeleteFunc(families, func(family *dto.MetricFamily) bool { return len(family.Metric) == 0 }), err
	})
}
