package server

import (
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

// refusalLogInterval keeps a client in a loop from filling the log.
const refusalLogInterval = time.Minute

// usage tells the metrics and the log what each token does, on any protocol.
type usage struct {
	log                *slog.Logger
	requests, refusals *prometheus.CounterVec

	mu         sync.Mutex
	lastLogged map[string]time.Time // by the token's name
}

func newUsage(log *slog.Logger) *usage {
	return &usage{
		log: log, lastLogged: map[string]time.Time{},
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "idalloc_token_requests_total", Help: "Requests, by their token's name and their protocol.",
		}, []string{"token", "protocol"}),
		refusals: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "idalloc_token_refusals_total", Help: "Requests for more than their token allows, by its name.",
		}, []string{"token"}),
	}
}

func (u *usage) count(token *tokens.Token, protocol string, requests int) {
	u.requests.WithLabelValues(token.Name, protocol).Add(float64(requests))
}

// failed takes note of a failure if it is a token's refusal. token may be nil.
func (u *usage) failed(token *tokens.Token, failure service.Failure) {
	if token == nil || failure.Code != tokens.CodeForbidden && failure.Code != httpstore.CodeRefused {
		return
	}
	u.refusals.WithLabelValues(token.Name).Inc()
	u.mu.Lock()
	due := time.Since(u.lastLogged[token.Name]) >= refusalLogInterval
	if due {
		u.lastLogged[token.Name] = time.Now()
	}
	u.mu.Unlock()
	if due {
		u.log.Warn("a request was refused", "token", token.Name, "cause", failure.Message)
	}
}
