// Package benchtest times code against a baseline in the same run. Each ns/op
// is wall time over the calls of GOMAXPROCS goroutines together.
package benchtest

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var baseline struct {
	_       [64]byte
	counter atomic.Int64
	_       [64]byte
}

// AtomicAdds is the least that n calls on one shared counter can cost.
func AtomicAdds(n int) {
	for range n {
		baseline.counter.Add(1)
	}
}

// ClockReadsAndAdds is the least that n IDs with a time in them can cost.
func ClockReadsAndAdds(n int) {
	started := time.Now()
	for range n {
		baseline.counter.Add(int64(time.Since(started)))
	}
}

// Share splits n calls among GOMAXPROCS goroutines and returns the time taken.
func Share(n int, loop func(n int)) time.Duration {
	began, procs := time.Now(), runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for i := range procs {
		wg.Go(func() { loop((n + i) / procs) })
	}
	wg.Wait()
	return time.Since(began)
}

// Against times b.N calls in rounds, each followed by as many of the baseline so
// that both meet the same noise, and reports their ratio under unit. prepare
// returns a round's loop and is not timed.
func Against(b *testing.B, unit string, base func(int), round int, prepare func() func(int)) {
	b.ReportAllocs()
	var subject, reference time.Duration
	for left := b.N; left > 0; left -= round {
		n := min(left, round)
		b.StopTimer() // or a slow prepare would keep b.N at 1
		loop := prepare()
		b.StartTimer()
		subject += Share(n, loop)
		reference += Share(n, base)
	}
	b.ReportMetric(float64(subject)/float64(b.N), "ns/op")
	b.ReportMetric(float64(subject)/float64(reference), unit)
}
