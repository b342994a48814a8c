package allocator

import (
	"context"
	"slices"

	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// rereadInUse lets a changed, dropped or restarted row reach a process that still
// has numbers buffered. Idle sequences cost nothing until they are next used.
func (a *Allocator) rereadInUse(ctx context.Context) error {
	afterFence := a.includeIdleAfterFence()
	var inUse []*Sequence
	for _, seq := range a.sequences.list() {
		seq.buffer.TopUp()
		if seq.source.needsReread() {
			inUse = append(inUse, seq)
		} else {
			seq.buffer.Park()
		}
	}
	err := a.reread(ctx, inUse)
	if err != nil {
		a.metFence.CompareAndSwap(false, afterFence)
		for _, seq := range inUse {
			seq.buffer.Park()
		}
	}
	return err
}

// rereadAfterFence has the rows reread at once. The loss may be longer than the gap that
// the fence skipped, and then only this process knows how far the numbers had come.
func (a *Allocator) rereadAfterFence() {
	a.metFence.Store(true)
	a.health.MakeDue(health.Reread)
}

// includeIdleAfterFence reports whether a fence has been met. If so, each sequence that has reserved counts as in use.
func (a *Allocator) includeIdleAfterFence() bool {
	if !a.metFence.Swap(false) {
		return false
	}
	for _, seq := range a.sequences.list() {
		if state := seq.source.copyState(); state.HasReserved() {
			seq.source.mu.Lock()
			seq.source.drawnAtReread = -1
			seq.source.mu.Unlock()
		}
	}
	return true
}

// reread has each buffer rechecked whose row has changed, is locked or is gone.
func (a *Allocator) reread(ctx context.Context, sequences []*Sequence) error {
	for batch := range slices.Chunk(sequences, store.MaxBatch) {
		// The states are copied before the read, or a reservation in between would
		// make the row look rewound.
		names, states := make([]string, len(batch)), make([]reserve.State, len(batch))
		for i, seq := range batch {
			names[i], states[i] = seq.Name(), seq.source.copyState()
		}
		rows, err := a.db.GetMany(ctx, names)
		if err != nil {
			return err
		}
		byName := make(map[string]sequence.Row, len(rows))
		for _, row := range rows {
			byName[row.Name] = row
		}
		for i, seq := range batch {
			row, known := byName[names[i]], &states[i]
			if row.Definition != known.Row.Definition || row.Generation != known.Row.Generation || row.Kind != known.Row.Kind || known.Rewound(row) {
				seq.buffer.Recheck()
			} else {
				seq.source.noteUse(row)
			}
		}
	}
	return nil
}

// needsReread reports whether IDs have been drawn since it was last called. A
// sequence by time has no buffer to park, so it is always reread.
func (s *source) needsReread() bool {
	drawn := s.sequence.buffer.Status().Issued + s.fallbackIDs.Load().Count()
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.drawnAtReread
	s.drawnAtReread = drawn
	return drawn != before || s.byTime.Load() != nil
}

// noteUse keeps Stats up with what other processes have reserved.
func (s *source) noteUse(row sequence.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := &s.state.Row
	known.ColumnMin, known.ColumnMax, known.Cover = row.ColumnMin, row.ColumnMax, row.Cover
	if known.Generation == row.Generation && row.Passed(known.MaxID) {
		known.MaxID, known.HighWater = row.MaxID, row.HighWater
	}
}
