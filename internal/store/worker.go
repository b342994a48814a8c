package store

import "time"

// MaxWorker is the highest worker. Worker 0 is never leased.
const MaxWorker = 1023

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

// Server is the row of id_server, with what the server says of itself.
type Server struct {
	Installation int64  `db:"installation"`
	LastWritten  string `db:"server"`
	Answering    string `db:"answering"`
	FenceEnabled bool   `db:"fence_enabled"`
	Fences       int64  `db:"fences"`
	FencedAt     int64  `db:"fenced_at"` // Unix seconds; 0 for never
}

// Foreign reports whether writes wait for a fence.
func (s Server) Foreign() bool { return s.FenceEnabled && s.LastWritten != s.Answering }
