package allocator

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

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
	opening map[string]*opening
	closed  bool
}

type opening struct {
	done chan struct{}
	seq  *Sequence
	err  error
}

func newRegistry() *registry {
	return &registry{byName: map[string]*Sequence{}, opening: map[string]*opening{}}
}

func (r *registry) find(name string) *Sequence {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byName[sequence.FoldName(name)]
}

// add returns sequence, or the one that was there first.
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
	for {
		r.mu.Lock()
		flight, shared := r.opening[name]
		if !shared {
			flight = &opening{done: make(chan struct{})}
			r.opening[name] = flight
		}
		r.mu.Unlock()

		if !shared {
			flight.seq, flight.err = open()
			r.mu.Lock()
			delete(r.opening, name)
			r.mu.Unlock()
			close(flight.done)
			return flight.seq, flight.err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-flight.done:
		}
		// The first caller's giving up is no answer for the others.
		if !errors.Is(flight.err, context.Canceled) && !errors.Is(flight.err, context.DeadlineExceeded) {
			return flight.seq, flight.err
		}
	}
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
