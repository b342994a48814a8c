package store

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
)

// workerGap, in seconds, covers a few lost takes of one worker.
const workerGap = 60 * 60

// longestSkip leaves room to double a skip, and to add two.
const longestSkip = math.MaxInt64 / 4

// FenceTimeout allows for a fence over very many rows.
const FenceTimeout = 2 * time.Minute

// A Fence moves every counter past what a server may have lost, in one
// transaction. Say that a process reserved up to 5,000, and then a replica that
// has max_id 4,001 is promoted. Without a fence, 4,001 to 5,000 would be reserved again.
//
// The zero Fence applies only if the server may have lost writes.
type Fence struct {
	// Manual makes it apply in any case.
	Manual bool
	// Skip, if positive, stands in for each sequence's gap.
	Skip int64
	// Skips does so for single sequences, by folded name, ahead of Skip.
	Skips map[string]int64
	// Only, unless it is empty, holds the folded names of the sequences to move.
	// If the server may have lost writes, the others skip their gaps all the same.
	Only map[string]bool
	// Rewound, if its ID is set, is a lease as its holder was granted it. The
	// fence then also applies if that worker's row is behind it.
	Rewound Worker

	site Site // set by On
}

// Applies reports whether the fence's cause holds, given id_server and the
// workers, read under lock. Only an admin may fence a read-only server: it is
// a replica as a rule, where replication would overwrite the fence row by row.
func (f Fence) Applies(server Server, workers []Worker) (bool, error) {
	due := server.MayHaveLostWrites() || server.FenceEnabled && slices.ContainsFunc(workers, func(w Worker) bool {
		return w.ID == f.Rewound.ID && w.Until < f.Rewound.Until
	})
	if due && server.ReadOnly && !f.Manual {
		return false, ErrReadOnly
	}
	return due || f.Manual, nil
}

// Record returns id_server as a fence that applies leaves it, at Unix second now.
func (f Fence) Record(server Server, now int64) Server {
	server.Fences, server.FencedAt, server.Epoch = server.Fences+1, now, server.Epoch+1
	server.Restored, server.OutOfStep = false, false
	if f.Skip > 0 && len(f.Only) == 0 {
		server.Skipped, server.SkippedAt = min(server.Skipped+min(f.Skip, longestSkip), longestSkip), now
	}
	return server
}

// On returns the fence as it applies to a server. That keeps rows within the
// server's site, and settles [Fence.Only].
func (f Fence) On(server Server) Fence {
	f.site = server.Site
	if len(f.Only) == 0 || !server.MayHaveLostWrites() {
		return f
	}
	skips := make(map[string]int64, len(f.Only))
	for name := range f.Only {
		skips[name] = cmp.Or(f.Skips[name], f.Skip)
	}
	f.Only, f.Skip, f.Skips = nil, 0, skips
	return f
}

// Gap returns the least number of IDs that the fence skips in a row.
func (f Fence) Gap(row sequence.Row) int64 {
	name := sequence.FoldName(row.Name)
	if len(f.Only) > 0 && !f.Only[name] {
		return 0
	}
	return cmp.Or(f.Skips[name], f.Skip, row.Gap())
}

// MoveRow returns the row after the fence. chance, from 0 to 1, stretches the
// gap up to twofold, so that a fence which is itself lost and then repeated is
// unlikely to land where it did before. A gap that does not fit ends the sequence,
// or wraps one that cycles.
func (f Fence) MoveRow(row sequence.Row, chance float64) sequence.Row {
	if row.Validate() != nil {
		return row
	}
	gap := min(f.Gap(row), longestSkip)
	if gap == 0 {
		return row
	}
	skip := gap + int64(float64(gap)*chance)
	if row.Cycle {
		// A longer skip would come round towards the numbers that were just handed out.
		skip = min(skip, max(1, row.Lap()/2))
	}
	taken, moved := row.Take(skip)
	if row.Cycle && taken.Count < skip {
		_, moved = moved.Take(skip - taken.Count)
	}
	return f.site.Confine(row, moved)
}

// MoveWorker returns the worker after the fence, at Unix second now. It has no
// token, since a release by its holder would lower it again.
func (f Fence) MoveWorker(worker Worker, now int64) Worker {
	until := max(max(worker.Until, f.Rewound.Until)+workerGap, now+LeaseSpan) + LeaseMargin
	return Worker{ID: worker.ID, Until: until, Holder: worker.Holder}
}
