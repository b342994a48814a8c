package compare

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// LatencyStep is small enough for refills to show in a run of under a second.
const LatencyStep = 100

// backlogLimit is how long after the last call is made the calls may still be queueing.
const backlogLimit = 2 * time.Second

func (b *bench) latency() stage {
	s := stage{title: "latency", into: &b.result.Latency, repeats: LeastRounds, weight: 900 * time.Millisecond}
	entrants := []contender.Contender{contender.Ticket, contender.OneBuffer.At(LatencyStep), contender.Segments.At(LatencyStep)}
	if b.options.Quick {
		s.repeats = 2
	} else {
		entrants = append(entrants, contender.OneBuffer.At(10*LatencyStep), contender.Segments.At(10*LatencyStep), contender.Snowflake)
	}
	for _, c := range entrants {
		s.add(c, 1, b.offer)
	}
	s.rankAgainst(contender.Segments.At(LatencyStep), P99)
	return s
}

// offer calls one process at a fixed rate.
func (b *bench) offer(ctx context.Context, c contender.Contender, n int) (_ sample, err error) {
	fleet, err := c.Start(ctx, b.db, &netfault.Link{RTT: b.options.RTT}, n)
	if err != nil {
		return sample{}, err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	source := fleet.Sources[0]
	var seen ledger.Ledger
	// The warm-up opens the pool's connections and fills the first buffer.
	warm := race{batch: 1}
	for range scratch.PoolSize {
		warm.work = append(warm.work, source)
	}
	if _, err := warm.during(ctx, 0); err != nil {
		return sample{}, err
	}
	if err := fleet.Settle(ctx); err != nil {
		return sample{}, err
	}

	histogram, err := openLoop(ctx, source, b.OfferedRate, b.LatencyCalls, &seen)
	if err != nil && !errors.Is(err, errBacklog) {
		return sample{}, err
	}
	readings := map[Metric]scratch.Reading{}
	for metric, percentile := range map[Metric]float64{P50: 50, P99: 99, P999: 99.9, MaxLatency: 100} {
		readings[metric] = measured(float64(histogram.ValueAtPercentile(percentile)) / float64(time.Microsecond))
		if err != nil {
			readings[metric] = scratch.Reading{Missing: err.Error()}
		}
	}
	return sample{readings: readings, checked: ledger.Check(append(warm.ledgers, &seen)...)}, nil
}

var errBacklog = fmt.Errorf("it fell more than %s behind the offered rate", backlogLimit)

// openLoop makes each call when it is due, on a goroutine of its own, whether or not earlier calls
// have returned. A stall therefore counts against every call that it holds up.
func openLoop(ctx context.Context, source contender.Source, rate, calls int, seen *ledger.Ledger) (*hdrhistogram.Histogram, error) {
	interval := time.Second / time.Duration(rate)
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(calls)*interval+backlogLimit, errBacklog)
	defer cancel()
	histogram := hdrhistogram.New(1, int64(time.Hour), 3)
	var (
		running sync.WaitGroup
		mu      sync.Mutex
		failure error
	)
	start := time.Now()
	for i := 0; i < calls && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * interval)))
		running.Go(func() {
			called := time.Now()
			id, err := source(ctx)
			took := time.Since(called)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				seen.Add(id)
				err = histogram.RecordValue(int64(took))
			}
			if failure == nil {
				failure = err
			}
		})
	}
	running.Wait()
	if ctx.Err() != nil {
		return histogram, context.Cause(ctx)
	}
	return histogram, failure
}
