package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

var statusByCode = map[service.Code]int{
	tokens.CodeForbidden:    http.StatusForbidden,
	service.CodeBadRequest:  http.StatusBadRequest,
	service.CodeNotFound:    http.StatusNotFound,
	service.CodeExhausted:   http.StatusConflict,
	service.CodeInvalid:     http.StatusConflict,
	service.CodeOtherServer: http.StatusConflict,
	service.CodeBusy:        http.StatusServiceUnavailable,
	service.CodeSetup:       http.StatusServiceUnavailable,
	service.CodeUnavailable: http.StatusServiceUnavailable,
}

// A statusError is an error whose status does not follow from statusByCode.
type statusError struct {
	status int
	error
}

func (e statusError) Unwrap() error { return e.error }

// httpError returns a failure that only HTTP has.
func httpError(status int, code service.Code, message string) error {
	return statusError{status, service.Failure{Code: code, Message: message}}
}

var errNoRoute = httpError(http.StatusNotFound, "no_route", "there is no such route: /v1/openapi.yaml lists them; write a slash in a name as %2F")

// unreadable is a bad request that may have failed by its size.
func unreadable(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return httpError(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the body is over %d bytes: send less", maxBody))
	}
	return service.BadRequest(err)
}

// A failureWriter tells a client of a failure, in the form that its route has.
type failureWriter func(w http.ResponseWriter, status int, failure service.Failure)

func failAsJSON(w http.ResponseWriter, status int, failure service.Failure) {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	replyJSON(w, status, httpstore.Failure{Code: string(failure.Code), Message: failure.Message})
}

// fail counts a failure, and writes it.
func (s *Server) fail(w http.ResponseWriter, write failureWriter, err error) {
	failure := service.FailureOf(err)
	status := statusByCode[failure.Code]
	if own, ok := errors.AsType[statusError](err); ok {
		status = own.status
	}
	// A client that hangs up is no failure of the server's.
	if !errors.Is(err, context.Canceled) {
		s.failures.WithLabelValues(string(failure.Code)).Inc()
	}
	write(w, status, failure)
}
