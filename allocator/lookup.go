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
// call reads its row, and reserves one step in the background, which
// [Allocator.Wait] waits for. Later ones are a map lookup.
//
// Only a sequence that was opened before an outage can fall back in it, so open
// sequences at start-up.
func (a *Allocator) Sequence(ctx context.Context, name string) (*Sequence, error) {
	return a.prefetched(a.openEmpty(ctx, name))
}

func (a *Allocator) prefetched(seq *Sequence, err error) (*Sequence, error) {
	if err == nil && !a.settings.OpenEmpty {
		seq.source.prefetch()
	}
	return seq, err
}

// openEmpty is [Allocator.Sequence], but reserves nothing.
func (a *Allocator) openEmpty(ctx context.Context, name string) (*Sequence, error) {
	if a.lifetime.Err() != nil {
		return nil, ErrClosed
	}
	if seq := a.sequences.find(name); seq != nil {
		return seq, nil
	}
	if err := sequence.ValidateName(name); err != nil {
		return nil, store.Mark(err, ErrNotFound)
	}
	return a.sequences.openOnce(ctx, name, func() (*Sequence, error) { return a.openSequence(ctx, name) })
}

func (a *Allocator) openSequence(ctx context.Context, name string) (*Sequence, error) {
	row, locked, err := a.db.Peek(ctx, name)
	if err == nil {
		err = row.Validate()
	}
	switch {
	case err == nil:
		a.saved.Remember(a.db.Installation(), row)
	case store.Classify(err) == store.Answer:
		a.saved.Forget(name)
		return nil, a.orInGo(err, store.ErrNotCreated, fmt.Sprintf("ids.Ensure(ctx, %q), which creates it to count from 1", name))
	default:
		var known bool
		if row, known = a.saved.Row(a.db.Installation(), name); !known || ctx.Err() != nil {
			return nil, a.unavailable(ctx, fmt.Errorf("cannot open sequence %q for the first time: %w", name, err))
		}
	}
	if locked {
		a.stagger.wait(ctx)
	}
	seq := a.newSequence(row)
	if seq.source.guessed = err != nil; locked || err != nil {
		seq.source.drawnAtReread = -1 // the row may be out of date, so the next reread takes it in
	}
	return a.sequences.add(name, seq)
}

// Ensure is [Allocator.Sequence], but first creates a missing sequence, which
// needs the INSERT right. It counts up from 1 and falls back to snowflake53 IDs;
// change that in SQL.
//
// Where the name may have been used before, the sequence starts past those numbers, and
// that is logged: past a dropped sequence's, and by 2×10^11 for each fence so far.
//
// It does not bring back a sequence that this allocator has seen disappear, since a
// row that was deleted would repeat its IDs. The error is then [ErrNotFound].
func (a *Allocator) Ensure(ctx context.Context, name string) (*Sequence, error) {
	seq, err := a.Sequence(ctx, name)
	if err == nil {
		if err := a.requireRow(ctx, seq); err != nil {
			return nil, err
		}
		return seq, nil
	}
	if !errors.Is(err, ErrNotFound) || errors.Is(err, sequence.ErrInvalid) {
		return nil, err
	}
	if err := sequence.RefuseReserved(name); err != nil {
		return nil, err
	}
	start, err := a.db.Create(ctx, name)
	if start.Reason != "" {
		a.log.Warn("a new sequence starts ahead", "biz_tag", name, "first_id", start.First, "cause", "it starts past "+start.Reason)
	}
	if err != nil {
		err = fmt.Errorf("cannot create sequence %q: %w", name, err)
		if class := store.Classify(err); class == store.Answer || class == store.NeedsPerson {
			return nil, err
		}
		return nil, a.unavailable(ctx, err)
	}
	// A lookup that is already in flight may predate the row.
	return a.prefetched(a.openSequence(ctx, name))
}

// requireRow fails if an open sequence's row is known to be gone, and no admin has put it back.
func (a *Allocator) requireRow(ctx context.Context, seq *Sequence) error {
	seq.source.mu.Lock()
	unusable := seq.source.unusable
	seq.source.mu.Unlock()
	if !errors.Is(unusable, ErrNotFound) {
		return nil
	}
	if _, _, err := a.db.Peek(ctx, seq.Name()); err != nil {
		return fmt.Errorf("%w %q: it was dropped while in use, and starting again at 1 would repeat its IDs; "+
			"create it with `idalloc create --start`", ErrNotFound, seq.Name())
	}
	seq.buffer.Recheck()
	return nil
}

// Preload opens all sequences whose names start with prefix, in batches, so that
// each can fall back in an outage. It returns how many there are, and passes
// over invalid rows and those of series. It reserves nothing, or the numbers of
// every idle sequence would jump at each start.
func (a *Allocator) Preload(ctx context.Context, prefix string) (int, error) {
	names, err := a.db.Names(ctx, prefix)
	if err != nil {
		return 0, a.unavailable(ctx, err)
	}
	if !sequence.IsReserved(prefix) {
		names = slices.DeleteFunc(names, sequence.IsReserved)
	}
	for batch := range slices.Chunk(names, store.MaxBatch) {
		rows, err := a.db.GetMany(ctx, batch)
		if err != nil {
			return 0, a.unavailable(ctx, err)
		}
		rows = slices.DeleteFunc(rows, func(row sequence.Row) bool { return row.Validate() != nil })
		a.saved.Remember(a.db.Installation(), rows...)
		for _, row := range rows {
			if _, err := a.sequences.add(row.Name, a.newSequence(row)); err != nil {
				return 0, err
			}
		}
	}
	// This also fetches the rows that were locked when their batch was read.
	opened := 0
	for _, name := range names {
		if _, err := a.openEmpty(ctx, name); err == nil {
			opened++
		} else if store.Classify(err) != store.Answer {
			return 0, err
		}
	}
	return opened, nil
}
