package segment

import "sync/atomic"

const cacheLine = 64

// A run is the part of a segment that callers draw from without a lock. The
// counter has a cache line to itself, so that reading the bounds does not
// fetch the contended line a second time.
type run struct {
	remaining atomic.Int64 // goes below 0 once the run is used up
	_         [cacheLine - 8]byte
	last      int64
	Segment
	_ [cacheLine - 32]byte
}

func newRun(s Segment) *run {
	r := &run{last: s.Last(), Segment: s}
	r.remaining.Store(s.Count)
	return r
}

// noRun stands in where a buffer has nothing to draw from. A test for nil in its
// place would slow [Buffer.Next] by up to a tenth: with two ways to the slow
// path, the compiler saves registers before every add.
var noRun = new(run)

// take asks for no more than is left, so that large requests cannot wrap the counter.
func (r *run) take(n int64) Segment {
	if n = min(n, r.left()); n == 0 {
		return Segment{}
	}
	return r.slice(r.Count-r.remaining.Add(-n)-n, n)
}

func (r *run) left() int64 { return max(0, r.remaining.Load()) }
