package buffer

import "time"

const (
	// A rate is measured over at least this time and this many numbers. With
	// fewer, one number more or less would put it out by over a quarter.
	minWindow  = time.Second
	minNumbers = 8
	// A window that has enough of both gives way to the next after this long.
	window = 4 * time.Second
)

// A reading is how many numbers had been issued at some time.
type reading struct {
	issued int64
	at     time.Duration // since the buffer was made; never 0
}

// A meter measures the recent rate. It gets a reading at each reservation, and
// whenever someone asks for the rate, so drawing a number costs it nothing.
type meter struct {
	// The rate is that since start, which next will replace. Both are zero while
	// nobody draws, since idle time would make the rate look lower than it is.
	start, next reading
	// changed is the last reading at which more had been issued than before.
	changed reading
}

func (m *meter) note(now reading) {
	if now.issued != m.changed.issued || m.start.at == 0 {
		m.changed = now
	}
	if m.start.at == 0 {
		m.start, m.next = now, now
	} else if now.at-m.next.at >= window && now.issued-m.next.issued >= minNumbers {
		m.start, m.next = m.next, now
	}
}

// rate takes a reading, and returns numbers a second, or 0 if that is not known.
func (m *meter) rate(now reading) float64 {
	if now.issued == m.changed.issued && (m.start.at == 0 || now.at-m.changed.at >= window) {
		m.start, m.next = reading{}, reading{}
		return 0
	}
	m.note(now)
	elapsed, drawn := now.at-m.start.at, now.issued-m.start.issued
	if elapsed < minWindow || drawn < minNumbers {
		return 0
	}
	return float64(drawn) / elapsed.Seconds()
}
