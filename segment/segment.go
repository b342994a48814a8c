// Package segment holds the arithmetic of sequences and the buffer that serves
// their numbers from memory. It does no I/O: a [Source] brings the numbers.
//
// Programs use it through package allocator.
package segment

// A Segment is a run of a sequence's numbers. {First: 10, Increment: 5,
// Count: 3} is 10, 15, 20. The zero Segment is empty.
type Segment struct {
	First, Increment, Count int64
}

// Last returns the last number of a segment that is not empty.
func (s Segment) Last() int64 { return s.at(s.Count - 1) }

// at may overflow on the way, which is harmless: the sum is exact modulo 2^64
// and the result fits.
func (s Segment) at(index int64) int64 { return s.First + index*s.Increment }

// slice returns up to n numbers, from index on.
func (s Segment) slice(index, n int64) Segment {
	if index >= s.Count {
		return Segment{}
	}
	return Segment{First: s.at(index), Increment: s.Increment, Count: min(n, s.Count-index)}
}

// fill writes the segment's numbers to the front of ids.
func (s Segment) fill(ids []int64) {
	id, by := s.First, s.Increment
	// Four at a time, since the loop costs more than the stores.
	for ids = ids[:s.Count]; len(ids) >= 4; ids, id = ids[4:], id+4*by {
		ids[0], ids[1], ids[2], ids[3] = id, id+by, id+2*by, id+3*by
	}
	for i := range ids {
		ids[i] = id + int64(i)*by
	}
}
