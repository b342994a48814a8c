package allocator_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

// idsPerSecond has goroutines draw without pause for about the given time.
func idsPerSecond(b *testing.B, s *allocator.Sequence, goroutines int, length time.Duration) float64 {
	var stop atomic.Bool
	var drawn atomic.Int64
	var callers sync.WaitGroup
	began := time.Now()
	for range goroutines {
		callers.Go(func() {
			n := int64(0)
			for ; !stop.Load(); n++ {
				if _, err := s.Next(context.Background()); err != nil {
					b.Error(err)
					return
				}
			}
			drawn.Add(n)
		})
	}
	time.Sleep(length)
	stop.Store(true)
	callers.Wait()
	return float64(drawn.Load()) / time.Since(began).Seconds()
}

func BenchmarkUnbuffered(b *testing.B) {
	ids := open(b, migrated(b, rig.Start(b, rig.Options{Stock: true}), unbufferedRow).DSN)
	s := openSequence(b, ids, "unbuffered")
	var one, many float64
	for b.Loop() {
		for range 3 {
			one += idsPerSecond(b, s, 1, time.Second)
			many += idsPerSecond(b, s, 500, time.Second)
		}
	}
	require.Zero(b, ids.Stats().Outages)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(many/float64(3*b.N), "IDs/s")
	b.ReportMetric(many/one, "x-one-goroutine")
}

// BenchmarkDescending has 20 allocators draw from one row at step 1: in turns from an ascending
// and a descending one, for a second each.
func BenchmarkDescending(b *testing.B) {
	db := migrated(b, rig.Start(b, rig.Options{Stock: true}),
		"INSERT INTO id_alloc (biz_tag, max_id, increment_by, step, max_step) VALUES ('up', 1, 1, 1, 1), ('down', -1, -1, 1, 1)")
	fleet := make([]*allocator.Allocator, 20)
	for i := range fleet {
		fleet[i] = open(b, db.DSN)
	}
	var mu sync.Mutex
	calls, slowest := map[string]float64{}, map[string]time.Duration{}
	for b.Loop() {
		for _, name := range slices.Repeat([]string{"up", "down"}, 5) {
			var callers sync.WaitGroup
			until := time.Now().Add(time.Second)
			for _, ids := range fleet {
				s := openSequence(b, ids, name)
				callers.Go(func() {
					for began := time.Now(); began.Before(until); began = time.Now() {
						if _, err := s.Next(b.Context()); err != nil {
							b.Error(err)
							return
						}
						mu.Lock()
						calls[name], slowest[name] = calls[name]+1, max(slowest[name], time.Since(began))
						mu.Unlock()
					}
				})
			}
			callers.Wait()
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(calls["down"]/calls["up"], "x-ascending-rate")
	b.ReportMetric(slowest["down"].Seconds()/slowest["up"].Seconds(), "x-ascending-slowest")
	b.ReportMetric(slowest["down"].Seconds()*1000, "ms-slowest")
}

// BenchmarkFallbackSustained draws with 1,000 goroutines in an outage, once the burst is spent.
func BenchmarkFallbackSustained(b *testing.B) {
	const layoutCap = 4_096_000
	server := rig.Start(b, rig.Options{Stock: true})
	db, proxy := migrated(b, server, benchRows), rig.NewProxy(b, server.Addr)
	s := openSequence(b, open(b, proxy.DSN(db)), "empty")
	proxy.Cut()
	require.True(b, isFallback(next(b, s)))
	for idsPerSecond(b, s, 1, time.Second) > 1.1*layoutCap {
		continue
	}
	var rate float64
	for b.Loop() {
		rate += idsPerSecond(b, s, 1000, 3*time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rate/float64(b.N)/layoutCap, "x-cap")
}

// BenchmarkLockedRows times each call on 8 free sequences for 5 s, while 64 others are in use:
// first with no lock, and then while an admin holds those 64. All are at step 1.
func BenchmarkLockedRows(b *testing.B) {
	db := migrated(b, rig.Start(b, rig.Options{Stock: true}), unbufferedRows("locked", 64)+unbufferedRows("free", 8))
	ids := open(b, db.DSN)
	locked, free := openRows(b, ids, "locked", 64), openRows(b, ids, "free", 8)
	slowestCall := func(meanwhile func()) time.Duration {
		until := time.Now().Add(5 * time.Second)
		slowest := make([]time.Duration, len(free)+len(locked))
		var callers sync.WaitGroup
		for i, s := range slices.Concat(free, locked) {
			callers.Go(func() {
				for began := time.Now(); began.Before(until); began = time.Now() {
					if id, err := s.Next(b.Context()); err != nil || i < len(free) && isFallback(id) {
						b.Errorf("%s gave %d, %v", s.Name(), id, err)
						return
					}
					slowest[i] = max(slowest[i], time.Since(began))
					time.Sleep(time.Millisecond)
				}
			})
		}
		time.Sleep(500 * time.Millisecond)
		meanwhile()
		callers.Wait()
		return slices.Max(slowest[:len(free)])
	}
	var without, with time.Duration
	for b.Loop() {
		without = max(without, slowestCall(func() {}))
		admin := db.Admin.MustBegin()
		with = max(with, slowestCall(func() { admin.MustExec("UPDATE id_alloc SET description = 'held' WHERE biz_tag LIKE 'locked%'") }))
		require.NoError(b, admin.Rollback())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(without.Seconds()*1000, "ms-with-no-lock")
	b.ReportMetric(with.Seconds()*1000, "ms-slowest")
}
