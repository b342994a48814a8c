// Package segment holds the arithmetic of sequences: which numbers a sequence
// has, and which of them a reservation takes. It does no I/O.
//
// Programs draw IDs through package allocator.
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

// Slice returns up to n numbers, from index on.
func (s Segment) Slice(index, n int64) Segment {
	if index >= s.Count {
		return Segment{}
	}
	return Segment{First: s.at(index), Increment: s.Increment, Count: min(n, s.Count-index)}
}
