package series

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/numberformat"
	rules "github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
)

// A Set holds an allocator's open series. The zero value is empty.
type Set[S Sequence] struct {
	mu     sync.RWMutex
	byName map[string]*Series[S] // by the database's spelling, folded
}

// Open returns the series of that name. The first call reads its definition.
// A nil now stands for [time.Now].
func (set *Set[S]) Open(ctx context.Context, name string, allocator Allocator[S], now func() time.Time) (*Series[S], error) {
	set.mu.RLock()
	s := set.byName[sequence.FoldName(name)]
	set.mu.RUnlock()
	if s != nil {
		return s, nil
	}
	if err := rules.ValidateName(name); err != nil {
		return nil, store.Mark(err, store.ErrNotFound)
	}
	var d rules.Definition
	err := allocator.Do(ctx, func(ctx context.Context, db store.SeriesStore) (err error) {
		d, err = db.Series(ctx, name)
		return err
	})
	if err != nil {
		return nil, err
	}
	calendar, err := d.Calendar()
	if err != nil {
		return nil, err
	}
	if now == nil {
		now = time.Now
	}
	s = set.add(&Series[S]{calendar: calendar, allocator: allocator, now: now, periods: map[numberformat.Period]*openPeriod[S]{}})
	s.prefetch(ctx)
	// Midnight may come before the first Maintain. If this fails, that one tries again and reports it.
	_ = s.reserveAhead(ctx)
	return s, nil
}

// add returns s, or the series of its name that was there first.
func (set *Set[S]) add(s *Series[S]) *Series[S] {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.byName == nil {
		set.byName = map[string]*Series[S]{}
	}
	key := sequence.FoldName(s.Name())
	if set.byName[key] == nil {
		set.byName[key] = s
	}
	return set.byName[key]
}

// Maintain is to be called about once a minute. It forgets the past periods that
// were not used since the call before, and reserves for periods that are about to begin.
func (set *Set[S]) Maintain(ctx context.Context) (err error) {
	set.mu.RLock()
	all := slices.Collect(maps.Values(set.byName))
	set.mu.RUnlock()
	for _, s := range all {
		s.forgetIdle()
		// One failure is enough to report: the others most likely have its cause.
		err = cmp.Or(err, s.reserveAhead(ctx))
	}
	return err
}
