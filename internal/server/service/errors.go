package service

import (
	"context"
	"errors"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

// A Code names a kind of failure, for clients to test. None ever changes.
type Code string

// The codes. Remote allocators act on those that httpstore names.
const (
	CodeBadRequest  Code = "bad_request"
	CodeNotFound    Code = httpstore.CodeNotFound
	CodeExhausted   Code = "exhausted"
	CodeInvalid     Code = httpstore.CodeInvalid
	CodeOtherServer Code = httpstore.CodeOtherServer
	CodeBusy        Code = httpstore.CodeBusy
	CodeSetup       Code = httpstore.CodeSetup
	CodeUnavailable Code = "unavailable"
)

// A Failure is an error as a client is told it. Message gives the cause and the remedy.
type Failure struct {
	Code    Code
	Message string
}

func (f Failure) Error() string { return f.Message }

// BadRequest marks err as the client's mistake.
func BadRequest(err error) error { return Failure{CodeBadRequest, err.Error()} }

// FailureOf gives any error its code. One that it does not know may pass, and so
// is [CodeUnavailable].
func FailureOf(err error) Failure {
	if f, ok := errors.AsType[Failure](err); ok {
		return f
	}
	f := Failure{CodeUnavailable, err.Error()}
	switch class := store.Classify(err); {
	case errors.Is(err, allocator.ErrUnavailable): // whatever its cause
	case errors.Is(err, reserve.ErrNoRanges), errors.Is(err, reserve.ErrLongRange):
		f.Code = CodeBadRequest
	case errors.Is(err, store.ErrNotFound):
		f.Code = CodeNotFound
	case errors.Is(err, allocator.ErrExhausted):
		f.Code = CodeExhausted
	case errors.Is(err, sequence.ErrInvalid):
		f.Code = CodeInvalid
	case errors.Is(err, store.ErrOtherServer):
		f.Code = CodeOtherServer
	case class == store.Busy:
		f.Code = CodeBusy
	case class == store.NeedsPerson:
		f.Code = CodeSetup
	case errors.Is(err, context.DeadlineExceeded):
		f.Message = "the time ran out: ask for fewer IDs, or check the database for long-held locks"
	}
	return f
}
