package sequence

import "math"

// Reach returns the lowest and the highest ID that the sequence can still come
// to. With a fallback in force, that is anything up to the end of int64.
func (r Row) Reach() (lowest, highest int64) {
	rules := r.Rules()
	switch {
	case r.Cycle:
		return min(r.MaxID, rules.Min), max(r.MaxID, rules.Max)
	case r.IncrementBy < 0:
		return rules.Min, max(r.MaxID, rules.Min)
	case r.FallsBack():
		return r.MaxID, math.MaxInt64
	}
	return min(r.MaxID, rules.Max), rules.Max
}
