package segment

import "math"

// Rules say which numbers a sequence has. Increment is not 0, and Min and Max
// are inclusive.
type Rules struct {
	Increment int64
	Min, Max  int64
	Cycle     bool
}

// A Counter is how far a sequence has been reserved.
type Counter struct {
	// Next is the first number not yet reserved. It may lie past the bound.
	Next int64
	// Spent says that the first such number lies outside int64. Next then
	// holds the end of int64 that was passed.
	Spent bool
}

// Left returns how many numbers remain before the sequence ends or wraps, or
// [math.MaxInt64] if there are more.
func (r Rules) Left(c Counter) int64 {
	next := r.rank(r.first(c))
	if c.Spent || next > r.rank(r.end()) {
		return 0
	}
	return int64(min((r.rank(r.end())-next)/r.stride(), math.MaxInt64-1)) + 1
}

// Take reserves up to n numbers, n being at least 1, and returns them with the
// counter that follows. The segment stops short at the bound. From there a
// cycling sequence wraps; any other gives an empty segment.
func (r Rules) Take(c Counter, n int64) (taken Segment, after Counter, wrapped bool) {
	if wrapped = r.Cycle && r.Left(c) == 0; wrapped {
		c = Counter{Next: r.start()}
	}
	left := r.Left(c)
	if left == 0 {
		return Segment{}, c, false
	}
	taken = Segment{First: r.first(c), Increment: r.Increment, Count: min(n, left)}
	return taken, r.After(taken.Last()), wrapped
}

// After returns the counter that follows the given number.
func (r Rules) After(number int64) Counter {
	if r.stride() <= math.MaxUint64-r.rank(number) {
		return Counter{Next: number + r.Increment}
	}
	if r.Increment > 0 {
		return Counter{Next: math.MaxInt64, Spent: true}
	}
	return Counter{Next: math.MinInt64, Spent: true}
}

// Clip returns the part of s that the rules allow: none of it if it has
// another increment.
func (r Rules) Clip(s Segment) Segment {
	if s.Count == 0 || s.Increment != r.Increment || r.rank(s.Last()) < r.rank(r.start()) {
		return Segment{}
	}
	if r.rank(s.First) < r.rank(r.start()) {
		early := (r.rank(r.start())-r.rank(s.First)-1)/r.stride() + 1
		s = s.Slice(int64(early), s.Count)
	}
	if s.Count = min(s.Count, r.Left(Counter{Next: s.First})); s.Count == 0 {
		return Segment{}
	}
	return s
}

// rank maps int64 onto uint64 in the order of the sequence, so that one piece
// of code serves both directions and no distance overflows.
func (r Rules) rank(number int64) uint64 {
	ascending := uint64(number) ^ 1<<63
	if r.Increment < 0 {
		return ^ascending
	}
	return ascending
}

func (r Rules) stride() uint64 {
	if r.Increment < 0 {
		return -uint64(r.Increment)
	}
	return uint64(r.Increment)
}

func (r Rules) first(c Counter) int64 {
	if r.rank(c.Next) < r.rank(r.start()) {
		return r.start()
	}
	return c.Next
}

func (r Rules) start() int64 {
	if r.Increment < 0 {
		return r.Max
	}
	return r.Min
}

func (r Rules) end() int64 {
	if r.Increment < 0 {
		return r.Min
	}
	return r.Max
}
