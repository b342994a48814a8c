package service

import (
	"sync"
	"time"

	"github.com/idalloc/idalloc/allocator"
)

// Health says where IDs can come from once the buffers are empty.
type Health string

// The values of Health.
const (
	HealthOK          Health = "ok"          // the database is up
	HealthFallback    Health = "fallback"    // it is down, and the lease is ready
	HealthUnavailable Health = "unavailable" // there is neither
)

// Health does not call the database, and takes constant time while that is up.
func (s *Service) Health() Health {
	if s.controls.DatabaseUp() {
		return HealthOK
	}
	return healthOf(s.recentStats())
}

func healthOf(stats allocator.Stats) Health {
	switch {
	case stats.Database.Up:
		return HealthOK
	case stats.Lease.Ready:
		return HealthFallback
	}
	return HealthUnavailable
}

const statsLifetime = time.Second

// A statsCache spares the allocator a walk over all sequences for each request.
type statsCache struct {
	mu    sync.Mutex
	taken time.Time
	stats allocator.Stats
}

func (r *statsCache) expire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.taken = time.Time{}
}

// recentStats is at most a second old, and right about whether the database is up.
func (s *Service) recentStats() allocator.Stats {
	r := &s.stats
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.taken) >= statsLifetime || r.stats.Database.Up != s.controls.DatabaseUp() {
		r.stats, r.taken = s.ids.Stats(), time.Now()
	}
	return r.stats
}
