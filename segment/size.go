package segment

import "time"

const (
	lifetime  = 10 * time.Minute
	maxGrowth = 8
)

// Usage is what callers did since the last reservation. Before the first,
// all but Waiting is zero.
type Usage struct {
	Previous int64 // the size of that reservation
	Used     int64 // numbers drawn since
	Elapsed  time.Duration
	// Waiting is how many numbers the callers now in line have asked for.
	Waiting int64
}

// A sizer remembers the last reservation, by which the next is sized.
type sizer struct {
	began reading
	size  int64
}

func (s sizer) usage(now reading) Usage {
	if s.size == 0 {
		return Usage{}
	}
	return Usage{Previous: s.size, Used: now.issued - s.began.issued, Elapsed: now.at - s.began.at}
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
