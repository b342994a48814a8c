package service_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/store"
)

func TestEachFailureHasItsCode(t *testing.T) {
	setup := &store.SetupError{Err: errCut}
	for _, c := range []struct {
		err  error
		code service.Code
	}{
		{service.BadRequest(sequence.ErrInvalid), "bad_request"},
		{store.NotFound("orders"), "not_found"},
		{allocator.ErrExhausted, "exhausted"},
		{sequence.ErrInvalid, "invalid_sequence"},
		{store.ErrOtherServer, "other_server"},
		{store.Mark(context.DeadlineExceeded, store.ErrLocked), "busy"},
		{fmt.Errorf("%w: %w", allocator.ErrUnavailable, store.ErrLocked), "unavailable"},
		{setup, "setup"},
		{fmt.Errorf("%w: %w", allocator.ErrUnavailable, setup), "unavailable"},
		{context.DeadlineExceeded, "unavailable"},
		{errCut, "unavailable"},
	} {
		require.Equal(t, c.code, service.FailureOf(fmt.Errorf("wrapped: %w", c.err)).Code, c.err)
	}
}
