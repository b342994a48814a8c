package snowflake

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	bwmarrin "github.com/bwmarrin/snowflake"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/testkit/benchtest"
)

func nexts(b *testing.B, g *Generator) func(int) {
	return func(n int) {
		ctx := context.Background()
		for range n {
			if _, err := g.Next(ctx); err != nil {
				b.Error(err)
				return
			}
		}
	}
}

func BenchmarkBaseline(b *testing.B) {
	b.Run("atomic add", func(b *testing.B) { benchtest.Share(b.N, benchtest.AtomicAdds) })
	b.Run("clock read and atomic add", func(b *testing.B) { benchtest.Share(b.N, benchtest.ClockReadsAndAdds) })
}

func endless(b *testing.B, l *Layout) *Generator {
	return leased(b, l, Lease{Worker: 7, Now: noon, Until: l.End()})
}

func perSecond(l *Layout) float64 { return float64(l.slots[Sequence].max+1) / l.Tick().Seconds() }

type namedLayout struct {
	name   string
	layout *Layout
}

func benchLayouts(b *testing.B) []namedLayout {
	return []namedLayout{
		{"snowflake", Snowflake}, {"snowflake53", Snowflake53},
		{"vesta max peak", Vesta}, {"vesta min granularity", with(b, Vesta, Type, 1)},
		{"vesta-legacy", VestaLegacy}, {"twitter", Twitter}, {"sonyflake", Sonyflake},
	}
}

func BenchmarkNextInBurst(b *testing.B) {
	for _, c := range benchLayouts(b) {
		b.Run(c.name, func(b *testing.B) {
			// Each round has a new generator, and stays within its burst.
			round := min(int(perSecond(c.layout)*(burst-time.Second).Seconds()), 200_000)
			benchtest.Against(b, "x-clock+add", benchtest.ClockReadsAndAdds, round, func() func(int) { return nexts(b, endless(b, c.layout)) })
		})
	}
}

// BenchmarkNextSustained spends the burst, then draws two seconds' worth of IDs an iteration.
func BenchmarkNextSustained(b *testing.B) {
	for _, c := range benchLayouts(b)[:4] {
		b.Run(c.name, func(b *testing.B) {
			g := endless(b, c.layout)
			for ctx := cancelled(); ; {
				if _, err := g.Next(ctx); err != nil {
					require.ErrorIs(b, err, context.Canceled)
					break
				}
			}
			// Start the timing at the same point of a tick as it will end.
			benchtest.Share(int(c.layout.slots[Sequence].max+1), nexts(b, g))
			n := int(2 * perSecond(c.layout))
			for b.Loop() {
				benchtest.Share(n, nexts(b, g))
			}
			rate := float64(b.N*n) / b.Elapsed().Seconds()
			b.ReportMetric(1e9/rate, "ns/op")
			b.ReportMetric(rate, "IDs/s")
			b.ReportMetric(rate/perSecond(c.layout), "x-cap")
		})
	}
}

func BenchmarkPeers(b *testing.B) {
	node, err := bwmarrin.NewNode(7)
	require.NoError(b, err)
	for _, peer := range []struct {
		name string
		next func()
	}{
		{"bwmarrin snowflake", func() { node.Generate() }},
		{"google uuid4", func() { uuid.New() }},
		{"google uuid7", func() { uuid.Must(uuid.NewV7()) }},
	} {
		b.Run(peer.name, func(b *testing.B) {
			benchtest.Against(b, "x-clock+add", benchtest.ClockReadsAndAdds, 200_000, func() func(int) {
				return func(n int) {
					for range n {
						peer.next()
					}
				}
			})
		})
	}
}

// BenchmarkDecode is best read at -cpu 1: decoding shares nothing, while the baseline is contended.
func BenchmarkDecode(b *testing.B) {
	const id = 893096233280383658
	var sink atomic.Int64
	for _, l := range []*Layout{Snowflake, Vesta} {
		measure := func(name string, loop func(int)) {
			b.Run(name+"/"+l.Name(), func(b *testing.B) {
				benchtest.Against(b, "x-add", benchtest.AtomicAdds, 200_000, func() func(int) { return loop })
			})
		}
		measure("Decode", func(n int) {
			var sum int64
			for i := range int64(n) {
				p, err := l.Decode(id + i<<22)
				if err != nil {
					b.Error(err)
				}
				sum += p.Time.Unix() + p.Worker + p.Sequence
			}
			sink.Add(sum)
		})
		measure("DecodeInto", func(n int) {
			var sum int64
			var p Parts
			for i := range int64(n) {
				if err := l.DecodeInto(id+i<<22, &p); err != nil {
					b.Error(err)
				}
				sum += p.Time.Unix() + p.Worker + p.Sequence
			}
			sink.Add(sum)
		})
	}
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	atNoon(t, func(t *testing.T) {
		g := leased(t, Vesta, twoHours())
		ctx := t.Context()
		require.Zero(t, testing.AllocsPerRun(100, func() {
			id, err := g.Next(ctx)
			if err == nil {
				_, err = Vesta.Decode(id)
			}
			if err != nil {
				t.Error(err)
			}
		}))
	})
}
