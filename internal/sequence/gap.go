package sequence

const (
	fallbackGap       = 100_000_000_000
	segmentsPerGap    = 1000
	minSegmentsPerGap = 100
	// leastGap is for tiny segments, a thousand of which go in a second of lag.
	leastGap = 1_000_000
)

// Gap returns the least number of IDs that a fence skips.
func (r Row) Gap() int64 {
	switch {
	case r.Cycle:
		return 0
	case r.FailoverGap.Valid:
		return r.FailoverGap.Int64
	case r.FallsBack():
		return fallbackGap
	}
	return min(max(segmentsPerGap*r.LargestSegment(), leastGap), r.Left()/100)
}

// GapIsSmall reports whether a failover could well lose more than the gap.
func (r Row) GapIsSmall() bool {
	return !r.Cycle && r.Left() > 0 && r.Gap() < minSegmentsPerGap*r.LargestSegment()
}
