package sequence

// An Advance adds Count increments to the max_id of an ascending row, provided
// that the row has Row's definition and generation, and a max_id from Lowest
// (at least 1) to Highest. The caller sees to it that the sum fits.
type Advance struct {
	Row             Row
	Count           int64
	Lowest, Highest int64
}
