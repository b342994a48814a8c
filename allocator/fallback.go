package allocator

import (
	"context"
	"errors"
	"fmt"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/snowflake"
)

// An outageError is a failure for which the fallback may stand in.
type outageError struct{ error }

var errForced = &outageError{errors.New("the fallback is forced")}

// Unavailable implements [segment.Source].
func (s *source) Unavailable() error {
	s.mu.Lock()
	cause, forced := s.trouble, s.allocator.settings.ForcedFallback && s.fallback != sequence.FallbackNone
	s.mu.Unlock()
	if forced {
		return errForced
	}
	if s.allocator.link.Down() != nil {
		cause = s.allocator.probeFailure.Load()
	}
	if cause == nil {
		return nil
	}
	return cause
}

// Substitute implements [segment.Source].
func (s *source) Substitute(ctx context.Context, err error) (int64, error) {
	outage, ok := errors.AsType[*outageError](err)
	if !ok {
		return 0, err
	}
	a := s.allocator
	fallback := s.fallbackInForce()
	if fallback == sequence.FallbackNone {
		return 0, a.unavailable(ctx, fmt.Errorf("sequence %q has no fallback, and: %w", s.sequence.name, outage.error))
	}
	layout := snowflake.Snowflake
	if fallback == sequence.FallbackSnowflake53 {
		layout = snowflake.Snowflake53
	}
	id, err := a.lease.Next(ctx, layout)
	if err == nil && !inFallbackRange(id, fallback) {
		err = errors.New("the database's clock is too far back for fallback IDs to stay clear of numbers")
	}
	if err != nil {
		return 0, a.unavailable(ctx, fmt.Errorf("%w; and no fallback: %w", outage.error, err))
	}
	if outage != errForced && !a.outages.note(id) {
		// The outage ended meanwhile, and its record with it.
		return s.sequence.Next(ctx)
	}
	s.mu.Lock()
	s.fallbackIDs++
	s.mu.Unlock()
	return id, nil
}

func (s *source) fallbackInForce() sequence.Fallback {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.fallback
}

// inFallbackRange is false for a snowflake from the 25 days after its epoch.
func inFallbackRange(id int64, fallback sequence.Fallback) bool {
	return fallback == sequence.FallbackSnowflake53 || id >= 2*sequence.FallbackFloor
}

// setTrouble starts or ends an outage of this sequence alone.
func (s *source) setTrouble(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch a := s.allocator; {
	case cause != nil && s.trouble == nil:
		a.log.Warn("sequence unavailable", "biz_tag", s.sequence.name, "cause", cause)
		a.outages.begin(fmt.Errorf("sequence %q: %w", s.sequence.name, cause))
	case cause == nil && s.trouble != nil:
		a.log.Info("sequence available", "biz_tag", s.sequence.name)
		a.outages.end()
	}
	if s.trouble = nil; cause != nil {
		s.trouble = &outageError{cause}
	}
}

func (s *source) troubled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.trouble != nil
}
