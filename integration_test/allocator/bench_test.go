package allocator_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/testkit/benchtest"
	"github.com/idalloc/idalloc/snowflake"
)

const benchRows = `INSERT INTO id_alloc (biz_tag, step, max_step) VALUES
	('large', 1000, 1000000000), ('default', DEFAULT, DEFAULT), ('switching', 200, 200);
	INSERT INTO id_alloc (biz_tag, cover, fallback) VALUES ('empty', 0, 'snowflake')`

// sink keeps the compiler from leaving out IDs that nobody reads.
var sink atomic.Int64

func nexts(b *testing.B, s *allocator.Sequence) func(int) {
	return func(n int) {
		ctx, sum := context.Background(), int64(0)
		for range n {
			id, err := s.Next(ctx)
			if err != nil {
				b.Error(err)
				return
			}
			sum += id
		}
		sink.Add(sum)
	}
}

func cursorNexts(b *testing.B, s *allocator.Sequence) func(int) {
	return func(n int) {
		ctx, cursor, sum := context.Background(), s.Cursor(), int64(0)
		for range n {
			id, err := cursor.Next(ctx)
			if err != nil {
				b.Error(err)
				return
			}
			sum += id
		}
		sink.Add(sum)
	}
}

func fills(b *testing.B, s *allocator.Sequence) func(int) {
	return func(n int) {
		ctx, batch := context.Background(), make([]int64, 1000)
		for ; n > 0; n -= len(batch) {
			if err := s.Fill(ctx, batch[:min(n, len(batch))]); err != nil {
				b.Error(err)
				return
			}
		}
	}
}

// Each ns/op is per ID, and x-add is that over a bare atomic add.
func BenchmarkDraw(b *testing.B) {
	ids := open(b, migrated(b, rig.Start(b, rig.Options{Stock: true}), benchRows).DSN)
	for _, row := range []string{"large", "default"} {
		s := openSequence(b, ids, row)
		// Segments grow to their full size first.
		fills(b, s)(200_000_000)
		for _, way := range []struct {
			name string
			loop func(*testing.B, *allocator.Sequence) func(int)
		}{{"Next", nexts}, {"Cursor", cursorNexts}, {"Fill", fills}} {
			b.Run(way.name+"/"+row+" max_step", func(b *testing.B) {
				benchtest.Against(b, "x-add", benchtest.AtomicAdds, 2_000_000, func() func(int) { return way.loop(b, s) })
			})
		}
	}
	require.Zero(b, ids.Stats().Outages)
}

// BenchmarkLeased draws within the burst allowance, on a new lease each round.
func BenchmarkLeased(b *testing.B) {
	server := rig.Start(b, rig.Options{Stock: true})
	db, proxy := migrated(b, server, benchRows), rig.NewProxy(b, server.Addr)
	ctx := context.Background()
	var ids *allocator.Allocator
	reopen := func(b *testing.B) {
		if ids != nil {
			require.NoError(b, ids.Close())
		}
		proxy.Heal()
		ids = open(b, proxy.DSN(db), allocator.WithTimeout(300*time.Millisecond)) // each round waits that long for its outage
	}
	b.Run("Snowflake", func(b *testing.B) {
		benchtest.Against(b, "x-clock+add", benchtest.ClockReadsAndAdds, 2_000_000, func() func(int) {
			reopen(b)
			return func(n int) {
				for range n {
					if _, err := ids.Snowflake(ctx, snowflake.Snowflake); err != nil {
						b.Error(err)
						return
					}
				}
			}
		})
	})
	b.Run("Next in fallback", func(b *testing.B) {
		benchtest.Against(b, "x-clock+add", benchtest.ClockReadsAndAdds, 2_000_000, func() func(int) {
			reopen(b)
			s := openSequence(b, ids, "empty")
			proxy.Cut()
			require.True(b, isFallback(next(b, s)))
			return nexts(b, s)
		})
	})
}

// BenchmarkSlowestCall draws 20,000 IDs a second across 1,000 switches of
// segment. An atomic add, timed the same way, shows the machine's own pauses.
func BenchmarkSlowestCall(b *testing.B) {
	const calls, interval = 1000 * 200, 50 * time.Microsecond
	db := migrated(b, rig.Start(b, rig.Options{Stock: true}), benchRows)
	measure := func(name string, prepare func(*testing.B) func()) {
		b.Run(name, func(b *testing.B) {
			call := prepare(b)
			call()
			took := make([]time.Duration, calls)
			for b.Loop() {
				for i := range took {
					began := time.Now()
					call()
					took[i] = time.Since(began)
					for time.Since(began) < interval {
						continue
					}
				}
			}
			slices.Sort(took)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(took[calls-calls/1000]), "p99.9-ns")
			b.ReportMetric(float64(took[calls-1]), "max-ns")
		})
	}
	var counter atomic.Int64
	measure("atomic add", func(*testing.B) func() { return func() { counter.Add(1) } })
	for name, single := range map[string]bool{"two buffers": false, "one buffer": true} {
		measure(name, func(b *testing.B) func() {
			loop := nexts(b, openSequence(b, open(b, db.DSN, func(s *settings.Settings) { s.SingleBuffer = single }), "switching"))
			return func() { loop(1) }
		})
	}
}

func BenchmarkStatements(b *testing.B) {
	db := migrated(b, rig.Start(b, rig.Options{Stock: true}), unbufferedRow)
	for _, clients := range []int{1, 64} {
		b.Run(fmt.Sprint(clients, " clients"), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(statementsPerReservation(b, db, clients, 3200/clients), "statements/reservation")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
