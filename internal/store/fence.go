package store

import (
	"math"

	"github.com/idalloc/idalloc/internal/sequence"
)

// workerGap, in seconds, covers a few lost takes of one worker.
const workerGap = 60 * 60

// A Fence moves every counter past what a server may have forgotten. The zero
// Fence applies only on another server than the one last written to.
type Fence struct {
	// Manual makes it apply in any case.
	Manual bool
	// Skip, if positive, stands in for each sequence's gap.
	Skip int64
	// Rewound, if its ID is set, is a lease as its holder was granted it. The
	// fence then also applies if that worker's row is behind it.
	Rewound Worker
}

// Applies reports whether the fence's cause holds, given id_server and all
// workers, read under lock.
func (f Fence) Applies(server Server, workers []Worker) bool {
	if f.Manual || server.Foreign() {
		return true
	}
	for _, worker := range workers {
		if worker.ID == f.Rewound.ID && worker.Until < f.Rewound.Until {
			return server.FenceEnabled
		}
	}
	return false
}

// MoveRow returns the row after the fence. chance, from 0 to 1, stretches the
// gap up to twofold, so that a fence which is itself lost and then repeated is
// unlikely to land where it did before.
func (f Fence) MoveRow(row sequence.Row, chance float64) sequence.Row {
	if row.Cycle || row.Validate() != nil {
		return row
	}
	gap := row.Gap()
	if f.Skip > 0 {
		gap = f.Skip
	}
	if gap == 0 {
		return row
	}
	gap = min(gap, math.MaxInt64/4)
	_, row = row.Take(gap + int64(float64(gap)*chance))
	return row
}

// MoveWorker returns the worker after the fence, at Unix second now.
func (f Fence) MoveWorker(worker Worker, now int64) Worker {
	until := max(max(worker.Until, f.Rewound.Until)+workerGap, now+LeaseSpan) + LeaseMargin
	return Worker{ID: worker.ID, Until: until, Holder: worker.Holder}
}
