package segment

import "time"

// A meter measures how fast numbers are drawn, from reservation to reservation.
type meter struct {
	last, beforeLast reading
	size             int64
}

type reading struct {
	issued int64
	at     time.Time
}

func (m *meter) usage(now reading) Usage {
	if m.size == 0 {
		return Usage{}
	}
	return Usage{Previous: m.size, Used: now.issued - m.last.issued, Elapsed: now.at.Sub(m.last.at)}
}

func (m *meter) record(began reading, size int64) {
	if m.size == 0 {
		m.last = began
	}
	m.beforeLast, m.last, m.size = m.last, began, size
}

func (m *meter) rate(issued int64, now time.Time) float64 {
	elapsed := now.Sub(m.beforeLast.at)
	if m.size == 0 || elapsed <= 0 {
		return 0
	}
	return float64(issued-m.beforeLast.issued) / elapsed.Seconds()
}
