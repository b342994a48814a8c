package service

import (
	"context"
	"math"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Relay returns the store for the calls of remote allocators, and counts what they draw.
// It repeats no call and starts no fence: the remote allocator's own guard does that.
func (s *Service) Relay() store.Store {
	db := s.controls.Store()
	db.Once = true
	return relay{db, s.tallies}
}

type relay struct {
	store.Store
	tallies *tallies
}

// Get is the first call of a reservation that cannot go by the row it saw last. It waits for the row's lock.
func (r relay) Get(ctx context.Context, name string) (sequence.Row, error) {
	row, err := r.Store.Get(ctx, name)
	if err != nil {
		r.note(name, 0, err)
	}
	return row, err
}

func (r relay) Advance(ctx context.Context, advance sequence.Advance) (int64, bool, error) {
	maxID, matched, err := r.Store.Advance(ctx, advance)
	if matched || err != nil {
		r.note(advance.Row.Name, advance.Count, err)
	}
	return maxID, matched, err
}

func (r relay) Swap(ctx context.Context, old, next sequence.Row) (bool, error) {
	matched, err := r.Store.Swap(ctx, old, next)
	if matched || err != nil {
		// Take starts over, as next may have, if the sequence cycles.
		all, _ := old.Take(math.MaxInt64)
		r.note(old.Name, max(0, all.Count-next.Left()), err)
	}
	return matched, err
}

func (r relay) note(name string, count int64, err error) {
	t := r.tallies.find(subjectOf(name))
	if err == nil || FailureOf(err).Code == CodeBusy { // so the row exists
		t = r.tallies.add(subjectOf(name))
	}
	if r.tallies.note(t, name, err) == nil {
		t.numbers.Add(count)
	}
}
