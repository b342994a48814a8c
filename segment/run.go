package segment

import "sync/atomic"

const cacheLine = 64

// A run is the part of a segment that callers draw from without a lock. The
// counter has a cache line to itself, so that reading the bounds does not
// fetch the contended line a second time. A nil run is an empty one.
type run struct {
	// remaining goes below 0 once the run is used up. It is no atomic.Int64, whose
	// methods would put [Buffer.Next] over the compiler's budget for inlining.
	remaining int64
	_         [cacheLine - 8]byte
	last      int64
	Segment
	_ [cacheLine - 32]byte
}

func newRun(s Segment) *run { return &run{remaining: s.Count, last: s.Last(), Segment: s} }

// take asks for no more than is left, so that large requests cannot wrap the counter.
func (r *run) take(n int64) Segment {
	if n = min(n, r.left()); n == 0 {
		return Segment{}
	}
	return r.slice(r.Count-atomic.AddInt64(&r.remaining, -n)-n, n)
}

func (r *run) left() int64 {
	if r == nil {
		return 0
	}
	return max(0, atomic.LoadInt64(&r.remaining))
}

func (r *run) size() int64 {
	if r == nil {
		return 0
	}
	return r.Count
}
