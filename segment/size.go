package segment

import "time"

const (
	lifetime  = 10 * time.Minute
	maxGrowth = 8
)

// Usage is what callers did since the last reservation. It is zero before the
// first.
type Usage struct {
	Previous int64 // the size of that reservation
	Used     int64 // numbers drawn since
	Elapsed  time.Duration
}

// Size returns how many numbers to reserve so that they last about ten minutes
// at the measured rate. It is at most eight times the previous size, at most
// maxStep, and before all else at least step.
func (u Usage) Size(step, maxStep int64) int64 {
	wanted := float64(u.Previous) * maxGrowth
	if u.Elapsed > 0 {
		wanted = min(wanted, float64(u.Used)*float64(lifetime)/float64(u.Elapsed))
	}
	if wanted >= float64(maxStep) {
		return max(step, maxStep)
	}
	return max(step, int64(wanted))
}
