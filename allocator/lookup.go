package allocator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Sequence returns the sequence of that name, in any letter case. The first
// call reads its row and reserves nothing; later ones are a map lookup.
//
// Only a sequence that was opened before an outage can fall back in it, so open
// sequences at start-up.
func (a *Allocator) Sequence(ctx context.Context, name string) (*Sequence, error) {
	if a.lifetime.Err() != nil {
		return nil, ErrClosed
	}
	if seq := a.sequences.find(name); seq != nil {
		return seq, nil
	}
	if err := sequence.ValidateName(name); err != nil {
		return nil, badName{err}
	}
	return a.sequences.openOnce(ctx, name, func() (*Sequence, error) { return a.openSequence(ctx, name) })
}

// A badName is a name that no sequence can have.
type badName struct{ error }

func (b badName) Unwrap() []error { return []error{b.error, ErrNotFound} }

func (a *Allocator) openSequence(ctx context.Context, name string) (*Sequence, error) {
	row, err := a.link.Get(ctx, name)
	switch {
	case err == nil:
		if err := row.Validate(); err != nil {
			return nil, err
		}
	case definite(err):
		a.saved.forget(name)
		return nil, err
	default:
		var known bool
		if row, known = a.saved.row(name, a.link.Installation()); !known || ctx.Err() != nil {
			return nil, a.unavailable(ctx, fmt.Errorf("cannot open sequence %q for the first time: %w", name, err))
		}
	}
	seq, err := a.sequences.add(name, a.newSequence(row))
	a.sequencesChanged()
	return seq, err
}

// Ensure is [Allocator.Sequence], but first creates a missing sequence, which
// needs the INSERT right. It counts up from 1 and falls back to snowflake IDs;
// change that in SQL.
func (a *Allocator) Ensure(ctx context.Context, name string) (*Sequence, error) {
	seq, err := a.Sequence(ctx, name)
	if !errors.Is(err, ErrNotFound) || errors.Is(err, sequence.ErrInvalid) {
		return seq, err
	}
	if err := a.link.Create(ctx, name); err != nil {
		err = fmt.Errorf("cannot create sequence %q: %w", name, err)
		if _, hopeless := errors.AsType[*store.SetupError](err); hopeless || definite(err) {
			return nil, err
		}
		return nil, a.unavailable(ctx, err)
	}
	// A lookup that is already in flight may predate the row.
	return a.openSequence(ctx, name)
}

// Preload opens all sequences whose names start with prefix, in batches, so that
// each can fall back in an outage. It returns how many there are, and passes
// over invalid rows.
func (a *Allocator) Preload(ctx context.Context, prefix string) (int, error) {
	names, err := a.link.Names(ctx, prefix)
	if err != nil {
		return 0, a.unavailable(ctx, err)
	}
	defer a.sequencesChanged()
	for batch := range slices.Chunk(names, store.MaxBatch) {
		rows, err := a.link.GetMany(ctx, batch)
		if err != nil {
			return 0, a.unavailable(ctx, err)
		}
		for _, row := range rows {
			if row.Validate() != nil {
				continue
			}
			if _, err := a.sequences.add(row.Name, a.newSequence(row)); err != nil {
				return 0, err
			}
		}
	}
	// This also fetches the rows that were locked when their batch was read.
	opened := 0
	for _, name := range names {
		if _, err := a.Sequence(ctx, name); err == nil {
			opened++
		} else if !definite(err) {
			return 0, err
		}
	}
	return opened, nil
}
