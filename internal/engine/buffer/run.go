package buffer

import (
	"sync/atomic"

	"github.com/idalloc/idalloc/segment"
)

const cacheLine = 64

// A run is the part of a segment that callers draw from without a lock. The
// counter has a cache line to itself, so that reading the bounds does not
// fetch the contended line a second time.
type run struct {
	remaining atomic.Int64 // goes below 0 once the run is used up
	_         [cacheLine - 8]byte
	last      int64
	segment.Segment
	_ [cacheLine - 32]byte
}

func newRun(s segment.Segment) *run {
	r := &run{last: s.Last(), Segment: s}
	r.remaining.Store(s.Count)
	return r
}

// noRun stands in where a buffer has nothing to draw from. A test for nil in its
// place would slow [Buffer.Next] by up to a tenth: with two ways to the slow
// path, the compiler saves registers before every add.
var noRun = new(run)

// take asks for no more than is left, so that large requests cannot wrap the counter.
func (r *run) take(n int64) segment.Segment {
	if n = min(n, r.left()); n == 0 {
		return segment.Segment{}
	}
	return r.Slice(r.Count-r.remaining.Add(-n)-n, n)
}

func (r *run) left() int64 { return max(0, r.remaining.Load()) }

// fill writes a segment's numbers to the front of ids.
func fill(ids []int64, s segment.Segment) {
	id, by := s.First, s.Increment
	// Four at a time, since the loop costs more than the stores.
	for ids = ids[:s.Count]; len(ids) >= 4; ids, id = ids[4:], id+4*by {
		ids[0], ids[1], ids[2], ids[3] = id, id+by, id+2*by, id+3*by
	}
	for i := range ids {
		ids[i] = id + int64(i)*by
	}
}
