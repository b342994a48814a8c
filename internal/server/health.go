package server

import (
	"net/http"

	"github.com/idalloc/idalloc/internal/server/service"
)

const healthPath = "/healthz"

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
