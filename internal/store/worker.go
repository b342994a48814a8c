package store

import "time"

// MaxWorker is the highest worker. Worker 0 is never leased.
const MaxWorker = 1023

// FirstPreferredWorker starts the workers that leases take first. Leaf and vesta
// number theirs from 0, so an ID is safe from theirs even if nobody set those aside.
const FirstPreferredWorker = 512

// The spans of a lease, in seconds.
const (
	// LeaseSpan is how far past the present a lease reaches.
	LeaseSpan = 2 * 60 * 60
	// LeaseMargin lies between two leases of one worker.
	LeaseMargin = 5 * 60
)

// A Worker is a row of id_worker. All of its time before Until, in Unix seconds
// of the database's clock, has been reserved.
type Worker struct {
	ID     int64  `db:"worker"`
	Until  int64  `db:"until"`
	Token  int64  `db:"token"` // 0 when nobody may renew or release it
	Holder string `db:"holder"`
}

// Free reports whether a lease on the worker could start now.
func (w Worker) Free(now time.Time) bool { return w.Until+LeaseMargin <= now.Unix() }

// Rank orders workers for a new lease: the lower, the better. Free workers come
// first, and the others by the five minutes in which they come free. Within each
// group the preferred ones lead. Chance picks among equals, so that processes which
// start together do not all want one row.
func (w Worker) Rank(now time.Time) (rank int64) {
	if !w.Free(now) {
		rank = w.Until / LeaseMargin * 2
	}
	if w.ID < FirstPreferredWorker {
		rank++
	}
	return rank
}
