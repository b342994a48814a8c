package admin

import (
	"context"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// Create adds a sequence made by [Change.NewRecord], or returns [store.ErrExists].
// Its notes tell of columns that another one overrules.
func Create(ctx context.Context, db *sqlstore.Store, r sequence.Record) ([]string, error) {
	return transact(ctx, db, riskless, func(s *session) error {
		if _, whyNone := r.EffectiveFallback(); whyNone != "" && r.Fallback != sequence.FallbackNone {
			s.note("it has no fallback in an outage: %s", whyNone)
		}
		s.noteMaxStep(sequence.NewRow(r.Name), r.Row)
		return s.tx.Insert(ctx, r)
	})
}

func (s *session) noteMaxStep(old, r sequence.Row) {
	if r.MaxStep != old.MaxStep && r.MaxStep > 0 && r.MaxStep < r.Step {
		s.note("max_step is below step, so each segment has %d numbers; for smaller ones, lower --step too", r.Step)
	}
}

// Alter changes a sequence, and returns notes on what follows from that.
func Alter(ctx context.Context, db *sqlstore.Store, name string, change Change, confirm Confirm) ([]string, error) {
	return transact(ctx, db, confirm, func(s *session) error {
		old, err := s.tx.Lock(ctx, name)
		if err != nil {
			return err
		}
		record, err := change.applyTo(old)
		if err != nil {
			return err
		}
		return s.alter(ctx, old, record, change.Restart)
	})
}

func (s *session) alter(ctx context.Context, old, r sequence.Record, restart bool) error {
	if restart {
		s.ask(risk{"restart", r.Name}, "Restarting %q moves its next number from %d to %d. It can then repeat IDs, "+
			"also those that running processes hold for up to a minute more.", r.Name, old.MaxID, r.MaxID)
	}
	if r.Cycle && !old.Cycle {
		s.ask(risk{"cycle", r.Name}, "Once %q cycles, it repeats its IDs.", r.Name)
	}
	if column, adopted := adoptedFrom(old); adopted && old.MaxValue.Valid && (!r.MaxValue.Valid || r.MaxValue.Int64 > old.MaxValue.Int64) {
		s.ask(risk{"unbound", r.Name}, "Past %d, %q can repeat IDs that the AUTO_INCREMENT of %s gave out, unless `idalloc advance --past` follows.",
			old.MaxValue.Int64, r.Name, column)
	}
	s.noteMaxStep(old.Row, r.Row)
	before, _ := old.EffectiveFallback()
	switch after, whyNone := r.EffectiveFallback(); after {
	case before:
	case sequence.FallbackNone:
		s.note("%q no longer falls back in an outage: %s", r.Name, whyNone)
	default:
		s.note("%q now serves %s IDs in an outage: check its columns with `idalloc doctor --table`", r.Name, after)
	}
	switch {
	case r.Kind == old.Kind:
	case r.ByTime():
		s.note("%q now serves %s IDs at all times, from 2^52 up: check its columns with `idalloc doctor --table`", r.Name, r.Kind)
	default:
		s.note("%q now serves its numbers again, from %d, which is below the IDs that it served by time", r.Name, r.MaxID)
	}
	return s.tx.Update(ctx, r)
}

// Drop removes a sequence and returns it as it was.
func Drop(ctx context.Context, db *sqlstore.Store, name string, confirm Confirm) (last sequence.Record, err error) {
	_, err = transact(ctx, db, confirm, func(s *session) error {
		if last, err = s.tx.Lock(ctx, name); err != nil {
			return err
		}
		return s.drop(ctx, last)
	})
	return last, err
}

func (s *session) drop(ctx context.Context, r sequence.Record) error {
	s.ask(risk{"drop", r.Name}, "Dropping %q forgets its counter, now at %d. A new sequence of that name can repeat its IDs.", r.Name, r.MaxID)
	return s.tx.Delete(ctx, r.Name)
}
