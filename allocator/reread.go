package allocator

import (
	"context"
	"slices"

	"github.com/idalloc/idalloc/internal/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// reread lets a changed, dropped or restarted row reach a process that still
// has numbers buffered. Idle sequences cost nothing until they are next used.
func (a *Allocator) reread(ctx context.Context) error {
	var inUse []*Sequence
	for _, seq := range a.sequences.list() {
		if seq.source.drawnSinceLastAsked() {
			inUse = append(inUse, seq)
		} else {
			seq.buffer.Park()
		}
	}
	for batch := range slices.Chunk(inUse, store.MaxBatch) {
		if err := a.rereadBatch(ctx, batch); err != nil {
			for _, seq := range inUse {
				seq.buffer.Park()
			}
			return err
		}
	}
	return nil
}

func (a *Allocator) rereadBatch(ctx context.Context, batch []*Sequence) error {
	// Marks are taken before the read, or a reservation in between would look
	// like a rewind.
	names, accounts := make([]string, len(batch)), make([]reserve.Account, len(batch))
	for i, seq := range batch {
		names[i], accounts[i] = seq.name, seq.source.snapshot()
	}
	rows, err := a.link.GetMany(ctx, names)
	if err != nil {
		return err
	}
	byName := make(map[string]sequence.Row, len(rows))
	for _, row := range rows {
		byName[row.Name] = row
	}
	for i, seq := range batch {
		row, known := byName[seq.name], &accounts[i]
		if row.Definition != known.Row.Definition || row.Generation != known.Row.Generation || known.Behind(row) {
			seq.buffer.Recheck()
		} else {
			seq.source.noteCounter(row)
		}
	}
	return nil
}

func (s *source) drawnSinceLastAsked() bool {
	issued := s.sequence.buffer.Status().Issued
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.drawnAtVisit
	s.drawnAtVisit = issued + s.fallbackIDs
	return s.drawnAtVisit != before
}

// noteCounter keeps Stats up with what other processes have reserved.
func (s *source) noteCounter(row sequence.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := &s.account.Row; known.Generation == row.Generation && row.Passed(known.MaxID) {
		known.MaxID, known.HighWater = row.MaxID, row.HighWater
	}
}
