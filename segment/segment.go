// Package segment holds the arithmetic of sequences and the buffer that serves
// their numbers from memory. It does no I/O: a [Source] brings the numbers.
//
// Most programs use package allocator and meet only [Cursor] here.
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
	id := s.First
	for i := range ids[:s.Count] {
		ids[i] = id
		id += s.Increment
	}
}
