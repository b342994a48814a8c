package buffer

import (
	"slices"
	"time"
)

const (
	// demandWindow is the least time over which the rate that sizes reservations is
	// measured. With an hour's cover, a short burst so reserves at most sixty times what it drew.
	demandWindow = time.Minute
	// readingSpacing keeps the readings of a busy buffer few.
	readingSpacing = 5 * time.Second
)

// lowWaterOf returns how far a buffer may fall from the given level before it reserves again.
func lowWaterOf(level int64) int64 { return level - (level+9)/10 }

// Usage is what a buffer needs of a reservation.
type Usage struct {
	// Missing is how many numbers it lacks for its cover. It may exceed the cover's limit.
	Missing int64
	// Waiting is how many numbers the callers now in line have asked for.
	Waiting int64
}

// Size returns how many numbers to reserve: those that are missing, but at most
// limit, and before all else at least step.
func (u Usage) Size(step, limit int64) int64 { return max(step, min(u.Missing, limit)) }

// demand holds the readings of the last minute, oldest first, and the latest one before
// that. Only the slow path and [Buffer.TopUp] add them, so the fast path pays nothing.
type demand []reading

func (d *demand) note(now reading) {
	for len(*d) > 1 && now.at-(*d)[1].at >= demandWindow {
		*d = slices.Delete(*d, 0, 1)
	}
	switch {
	case len(*d) == 0 || (*d)[0].issued == now.issued:
		// Idle time would make the rate of the load that follows it look lower than it is.
		*d = append((*d)[:0], now)
	case now.at-(*d)[len(*d)-1].at >= readingSpacing:
		*d = append(*d, now)
	}
}

// rate returns numbers a second.
func (d demand) rate(now reading) float64 {
	if len(d) == 0 {
		return 0
	}
	return float64(now.issued-d[0].issued) / max(now.at-d[0].at, demandWindow).Seconds()
}
