package allocator

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/idalloc/idalloc/internal/sequence"
)

// spareSpellings bounds the names that are remembered beyond two for each
// sequence. MySQL equates more spellings than those that differ in ASCII case.
const spareSpellings = 1000

// A registry holds the open sequences: one for each name that the database
// returns, however callers spell it.
type registry struct {
	mu      sync.RWMutex
	byName  map[string]*Sequence // by folded name
	all     []*Sequence          // never changed in place, so that list need not copy it
	opening singleflight.Group
	closed  bool
}

func newRegistry() *registry { return &registry{byName: map[string]*Sequence{}} }

func (r *registry) find(name string) *Sequence {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byName[sequence.FoldName(name)]
}

// add returns seq, or the one that was there first.
func (r *registry) add(askedAs string, seq *Sequence) (*Sequence, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, ErrClosed
	}
	key := sequence.FoldName(seq.Name())
	if first := r.byName[key]; first != nil {
		seq = first
	} else {
		r.byName[key], r.all = seq, append(r.all, seq)
	}
	if len(r.byName) < 2*len(r.all)+spareSpellings {
		r.byName[sequence.FoldName(askedAs)] = seq
	}
	return seq, nil
}

// remove takes a sequence out. Whoever holds it can still draw from it.
func (r *registry) remove(seq *Sequence) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all = slices.DeleteFunc(slices.Clone(r.all), func(other *Sequence) bool { return other == seq })
	maps.DeleteFunc(r.byName, func(_ string, other *Sequence) bool { return other == seq })
}

// openOnce lets callers that ask for one name at one time share a read.
func (r *registry) openOnce(ctx context.Context, name string, open func() (*Sequence, error)) (*Sequence, error) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case opened := <-r.opening.DoChan(name, func() (any, error) { return open() }):
			// The first caller's giving up is no answer for the others.
			if !opened.Shared || !errors.Is(opened.Err, context.Canceled) && !errors.Is(opened.Err, context.DeadlineExceeded) {
				return opened.Val.(*Sequence), opened.Err
			}
		}
	}
	return nil, ctx.Err()
}

func (r *registry) list() []*Sequence {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clip(r.all)
}

func (r *registry) close() []*Sequence {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	return r.all
}
