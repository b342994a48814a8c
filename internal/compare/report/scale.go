package report

import "math"

// scale places values between two coordinates.
type scale struct {
	low, high float64
	log       bool
	from, to  int
}

// at returns a value's coordinate. A value below the scale, as 0 is on a logarithmic one, is at its start.
func (s scale) at(value float64) int {
	if value <= s.low || s.high <= s.low {
		return s.from
	}
	share := (value - s.low) / (s.high - s.low)
	if s.log {
		share = math.Log(value/s.low) / math.Log(s.high/s.low)
	}
	return s.from + int(math.Round(share*float64(s.to-s.from)))
}

// powers returns powers of base from low to high, thinned out evenly to at most limit.
func powers(base, low, high float64, limit int) (ticks []float64) {
	const slack = 1e-9 // a logarithm may miss a whole number by a rounding error
	first, last := math.Ceil(math.Log(low)/math.Log(base)-slack), math.Floor(math.Log(high)/math.Log(base)+slack)
	stride := max(1, math.Ceil((last-first+1)/float64(limit)))
	for exponent := first; exponent <= last; exponent += stride {
		ticks = append(ticks, math.Pow(base, exponent))
	}
	return ticks
}

// extent returns the lowest value above 0 and the highest, among the series' figures and the extra values.
// With nothing above 0, both are 1.
func extent(all []series, extra ...float64) (low, high float64) {
	for _, s := range all {
		for _, figure := range s.figures {
			extra = append(extra, figure.Min, figure.Median, figure.Max)
		}
	}
	low = math.Inf(1)
	for _, value := range extra {
		if value > 0 {
			low, high = min(low, value), max(high, value)
		}
	}
	if high == 0 {
		return 1, 1
	}
	return low, high
}

func decadeBelow(value float64) float64 { return math.Pow(10, math.Ceil(math.Log10(value))-1) }
func decadeAbove(value float64) float64 { return math.Pow(10, math.Ceil(math.Log10(value))) }
