package allocator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/engine/series"
	"github.com/idalloc/idalloc/internal/store"
)

// A Series hands out numbers such as SO-20260301-000001, which start again each
// day, month or year. They are unique in the series, and have gaps. It is safe
// for concurrent use.
type Series struct{ inner *series.Series[*Sequence] }

// Series returns the series of that name, which `idalloc series create` has
// made. The first call reads its definition, and starts to reserve as
// [Allocator.Sequence] does. Later ones are a map lookup.
//
// It needs the rights SELECT on id_series and INSERT on id_alloc. An allocator
// of package remote returns [errors.ErrUnsupported].
func (a *Allocator) Series(ctx context.Context, name string) (*Series, error) {
	if a.lifetime.Err() != nil {
		return nil, ErrClosed
	}
	inner, err := a.series.Open(ctx, name, seriesRows{a}, a.settings.SeriesClock)
	if err != nil {
		return nil, err
	}
	return &Series{inner}, nil
}

// Name returns the name as the database spells it.
func (s *Series) Name() string { return s.inner.Name() }

// Zone returns the time zone in which the series' days begin.
func (s *Series) Zone() *time.Location { return s.inner.Zone() }

// Next returns a new number, dated now. A series has no fallback: in an outage
// it serves what is buffered, and then returns [ErrUnavailable].
func (s *Series) Next(ctx context.Context) (string, error) { return s.inner.Next(ctx) }

// NextAt returns a new number, dated t. It refuses a period later than the next.
func (s *Series) NextAt(ctx context.Context, t time.Time) (string, error) {
	return s.inner.NextAt(ctx, t)
}

// seriesRows implements [series.Allocator].
type seriesRows struct{ *Allocator }

// Sequence keeps the row out of the state directory. It could serve nothing from
// there, and each process that stops would leave a period behind.
func (r seriesRows) Sequence(ctx context.Context, name string) (*Sequence, error) {
	defer r.saved.Forget(name)
	return r.openEmpty(ctx, name)
}

func (r seriesRows) Do(ctx context.Context, op func(context.Context, store.SeriesStore) error) error {
	err := r.db.SetUp(ctx, func(ctx context.Context, db store.Store) error {
		if db, ok := db.(store.SeriesStore); ok {
			return op(ctx, db)
		}
		return fmt.Errorf("%w: a remote allocator has no series; use the server's route for them, or open the database itself", errors.ErrUnsupported)
	})
	if class := store.Classify(err); class == store.Answer || class == store.NeedsPerson && r.downCause() == nil {
		return err
	}
	return r.unavailable(ctx, err)
}

func (r seriesRows) ReserveAhead(seq, like *Sequence) error {
	if r.settings.Exactly > 0 || seq.source.copyState().Row.Unbuffered() {
		return nil
	}
	if like != nil {
		wanted := like.buffer.Status().Wanted
		seq.source.mu.Lock()
		seq.source.inherited = wanted
		seq.source.mu.Unlock()
	}
	seq.buffer.Prefetch()
	seq.source.mu.Lock()
	defer seq.source.mu.Unlock()
	return seq.source.unusable
}

func (r seriesRows) Prefetches() bool { return r.reservesAtOpening() && !r.settings.OpenEmpty }

func (r seriesRows) Prefetch(seq *Sequence) { seq.source.prefetch() }

func (r seriesRows) Forget(seq *Sequence) { r.sequences.remove(seq) }
