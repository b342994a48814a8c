package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/central"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

// reply ignores a failed write: the client has gone, and its IDs are a gap.
func reply(w http.ResponseWriter, contentType []string, body []byte) {
	w.Header()["Content-Type"] = contentType
	_, _ = w.Write(body)
}

func replyJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header()["Content-Type"] = typeJSON
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// A failure is an error with its status and code.
type failure struct {
	status  int
	code    string
	message string
}

func (f failure) Error() string { return f.message }

var errNoRoute = failure{http.StatusNotFound, "no_route", "there is no such route: /v1/openapi.yaml lists them; write a slash in a name as %2F"}

func badRequest(err error) error { return failure{http.StatusBadRequest, "bad_request", err.Error()} }

// unreadable is badRequest for what may have failed by its size.
func unreadable(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return failure{http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the body is over %d bytes: send less", maxBody)}
	}
	return badRequest(err)
}

func classify(err error) failure {
	if f, ok := errors.AsType[failure](err); ok {
		return f
	}
	_, setup := errors.AsType[*store.SetupError](err)
	f := failure{http.StatusServiceUnavailable, "unavailable", err.Error()}
	switch {
	case errors.Is(err, allocator.ErrUnavailable):
	case errors.Is(err, context.DeadlineExceeded):
		f.message = "the time ran out: ask for fewer IDs, or check the database for long-held locks"
	case errors.Is(err, store.ErrNotFound):
		f.status, f.code = http.StatusNotFound, httpstore.CodeNotFound
	case errors.Is(err, allocator.ErrExhausted):
		f.status, f.code = http.StatusConflict, "exhausted"
	case errors.Is(err, sequence.ErrInvalid):
		f.status, f.code = http.StatusConflict, httpstore.CodeInvalid
	case errors.Is(err, store.ErrOtherServer):
		f.status, f.code = http.StatusConflict, httpstore.CodeOtherServer
	case errors.Is(err, central.ErrRefused):
		f.status, f.code = http.StatusUnprocessableEntity, "refused"
	case setup:
		f.code = httpstore.CodeSetup
	}
	return f
}

func (s *Server) fail(w http.ResponseWriter, err error) {
	f := classify(err)
	// A client that hangs up is no failure of the server's.
	if !errors.Is(err, context.Canceled) {
		s.failures.WithLabelValues(f.code).Inc()
	}
	if f.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	replyJSON(w, f.status, httpstore.Failure{Code: f.code, Message: f.message})
}
