package sequence

import "cmp"

// Origin returns where a sequence starts unless it is told otherwise.
func (d Definition) Origin() int64 {
	if d.IncrementBy < 0 {
		return cmp.Or(d.MaxValue, Int(-1)).Int64
	}
	return cmp.Or(d.MinValue, Int(1)).Int64
}

// Unbounded reports whether neither a bound nor a remembered column ends the sequence before 2^52.
func (r Row) Unbounded() bool {
	if r.IncrementBy < 0 {
		return !r.MinValue.Valid && (!r.ColumnMin.Valid || r.ColumnMin.Int64 <= -FallbackFloor)
	}
	return !r.MaxValue.Valid && (!r.ColumnMax.Valid || r.ColumnMax.Int64 >= FallbackFloor)
}

// Behind reports whether another row runs the same way, and its counter is further on.
func (r Row) Behind(other Row) bool {
	return (r.IncrementBy < 0) == (other.IncrementBy < 0) && other.Passed(r.MaxID)
}

// StartingFrom returns a new row with its counter at the first of its numbers that another row
// has not passed, and whether it has such a number. A row that is not behind the other stays.
func (r Row) StartingFrom(other Row) (_ Row, fits bool) {
	if !r.Behind(other) {
		return r, true
	}
	// The row's numbers from the other's counter on are those that clipping leaves of all its numbers.
	rules := r.Rules()
	all, _, _ := rules.Take(r.Counter(), max(1, r.Left()))
	if r.IncrementBy < 0 {
		rules.Max = other.MaxID
	} else {
		rules.Min = other.MaxID
	}
	rest := rules.Clip(all)
	r.MaxID = rest.First
	return r, rest.Count > 0 && !other.Counter().Spent
}
