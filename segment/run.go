package segment

import "sync/atomic"

const cacheLine = 64

// A run is the part of a segment that callers draw from without a lock. The
// counter has a cache line to itself, so that reading the bounds does not
// fetch the contended line a second time.
type run struct {
	taken atomic.Int64 // overshoots Count once the run is used up
	_     [cacheLine - 8]byte
	Segment
	origin int64 // the number before First, modulo 2^64
	_      [cacheLine - 32]byte
}

func newRun(s Segment) *run { return &run{Segment: s, origin: s.at(-1)} }

// noRun stands in where a buffer has nothing to draw from.
var noRun = new(run)

// take asks for no more than is left, so that large requests cannot wrap the counter.
func (r *run) take(n int64) Segment {
	if n = min(n, r.left()); n == 0 {
		return Segment{}
	}
	return r.slice(r.taken.Add(n)-n, n)
}

func (r *run) left() int64 { return max(0, r.Count-r.taken.Load()) }
