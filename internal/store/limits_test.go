package store_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/segment"
)

// A trial draws from copies of one database, and notes whether any number comes twice.
type trial struct {
	t        *testing.T
	seed     uint64
	taken    []segment.Segment
	repeated bool
}

// copyOf returns a replica of db as it is now, which answers under its own name.
func (r *trial) copyOf(db *memstore.Store, name string) *memstore.Store {
	r.seed++
	replica := memstore.New(r.seed)
	db.Edit(func(from *memstore.State) {
		replica.Edit(func(to *memstore.State) { *to = from.Clone(); to.Server.Answering = name })
	})
	return replica
}

// draw is a new process that reserves n numbers.
func (r *trial) draw(db *memstore.Store, n int64) { r.drawAs(newProcess(), db, n) }

func newProcess() *reserve.State { return &reserve.State{Row: sequence.Row{Name: "s"}} }

func (r *trial) drawAs(process *reserve.State, db *memstore.Store, n int64) {
	ctx := r.t.Context()
	_, err := process.Refresh(ctx, db)
	if errors.Is(err, store.ErrOtherServer) {
		r.fence(db, store.Fence{})
		_, err = process.Refresh(ctx, db)
	}
	require.NoError(r.t, err)
	got, err := process.Reserve(ctx, db, reserve.Exactly(n))
	require.NoError(r.t, err)
	for _, other := range r.taken {
		r.repeated = r.repeated || got.First <= other.Last() && other.First <= got.Last()
	}
	r.taken = append(r.taken, got.Segment)
}

func (r *trial) fence(db *memstore.Store, fence store.Fence) {
	_, err := db.Fence(r.t.Context(), fence)
	require.NoError(r.t, err)
}

// docs/guarantees.md gives these shares. The sequence runs from 100000 to 999999, so its gap is 9,000.
func TestTheLimitsOfASmallRange(t *testing.T) {
	const trials, later = 400, 50_000
	type story func(r *trial, primary, replica *memstore.Store)
	lost := func(n int64) story {
		return func(r *trial, primary, replica *memstore.Store) { r.draw(primary, n); r.draw(replica, later) }
	}
	twoPrimaries := func(n int64) story {
		return func(r *trial, primary, replica *memstore.Store) { r.draw(replica, later); r.draw(primary, n) }
	}
	// The first replica fences and hands out a thousand numbers, and the second gets none of that.
	secondFailover := func(then func(*trial, *reserve.State, *memstore.Store)) story {
		return func(r *trial, primary, replica *memstore.Store) {
			process := newProcess()
			r.drawAs(process, replica, 1000)
			then(r, process, r.copyOf(primary, "third"))
		}
	}
	// The successor has its own name on record, and lacks the fence that followed the abort.
	abortedHandover := func(skip int64) story {
		return func(r *trial, primary, _ *memstore.Store) {
			primary.Edit(func(s *memstore.State) { s.Server.LastWritten = "successor" })
			successor := r.copyOf(primary, "successor")
			r.draw(primary, 1000)
			if skip > 0 {
				r.fence(successor, store.Fence{Manual: true, Skip: skip})
			}
			r.draw(successor, later)
		}
	}
	for name, c := range map[string]struct {
		story       story
		least, most float64
	}{
		"9,000 numbers are lost":     {lost(9000), 0, 0},
		"13,500 are lost":            {lost(13_500), 0.4, 0.6},
		"18,000 are lost":            {lost(18_000), 1, 1},
		"an old primary draws 9,000": {twoPrimaries(9000), 0, 0},
		"it draws 18,000":            {twoPrimaries(18_000), 1, 1},
		"a second failover, met by a new process": {
			secondFailover(func(r *trial, _ *reserve.State, db *memstore.Store) { r.draw(db, later) }), 0.5, 0.7},
		"a second failover, met by the process that drew last": {
			secondFailover(func(r *trial, process *reserve.State, db *memstore.Store) { r.drawAs(process, db, later) }), 0, 0},
		"a second failover, fenced by three gaps": {
			secondFailover(func(r *trial, _ *reserve.State, db *memstore.Store) {
				r.fence(db, store.Fence{Manual: true, Skip: 27_000})
				r.draw(db, later)
			}), 0, 0},
		"an aborted handover's successor": {abortedHandover(0), 1, 1},
		"the same, fenced by three gaps":  {abortedHandover(27_000), 0, 0},
	} {
		repeated := 0
		for i := range uint64(trials) {
			r, primary, row := &trial{t: t, seed: 10 * i}, memstore.New(10*i), sequence.NewRow("s")
			row.MaxID, row.MaxValue = 100_000, sequence.Int(999_999)
			primary.Put(row)
			primary.Edit(func(s *memstore.State) { s.Workers = nil })
			if c.story(r, primary, r.copyOf(primary, "replica")); r.repeated {
				repeated++
			}
		}
		t.Logf("%s: %d of %d trials repeat a number", name, repeated, trials)
		assert.InDelta(t, (c.least+c.most)/2, float64(repeated)/trials, (c.most-c.least)/2, name)
	}
}
