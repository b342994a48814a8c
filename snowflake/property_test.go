package snowflake

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/idalloc/idalloc/internal/testkit/seeded"
)

// anyLayout draws a preset, or fields of random widths in a random order.
func anyLayout(t *rapid.T) *Layout {
	if rapid.Bool().Draw(t, "preset") {
		return rapid.SampledFrom(Presets()).Draw(t, "layout")
	}
	fields := []Field{
		{Kind: Time, Bits: rapid.IntRange(24, 38).Draw(t, "time")},
		{Kind: Sequence, Bits: rapid.IntRange(1, 8).Draw(t, "sequence")},
	}
	for _, kind := range []Kind{Worker, Version, Type, Method, Fixed, Fixed} {
		if f := (Field{Kind: kind, Bits: rapid.IntRange(0, 3).Draw(t, "bits")}); f.Bits > 0 {
			if kind.constant() {
				f.Value = rapid.Int64Range(0, f.Max()).Draw(t, "value")
			}
			fields = append(fields, f)
		}
	}
	l, err := NewLayout("random",
		time.UnixMilli(rapid.Int64Range(1e12, 2e12).Draw(t, "epoch")),
		time.Duration(rapid.SampledFrom([]int{1, 7, 10, 1000}).Draw(t, "tick"))*time.Millisecond,
		rapid.Permutation(fields).Draw(t, "order")...)
	require.NoError(t, err)
	return l
}

func TestMakeAndDecodeAreInverses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := anyLayout(t)
		for _, bits := range rapid.SliceOfN(rapid.Int64(), 20, 20).Draw(t, "ids") {
			id := bits&^l.fixedMask | l.fixedBits
			p, err := l.Decode(id)
			require.NoError(t, err)
			tick := l.ofType(p.Type).Tick()
			p.Time = p.Time.Add(time.Duration(rapid.Int64Range(0, int64(tick)-1).Draw(t, "within the tick")))
			made, err := l.Make(p)
			require.NoError(t, err)
			require.Equal(t, id, made)
		}
	})
}

func TestDefinitionsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := anyLayout(t)
		again, err := ParseLayout(l.String())
		require.NoError(t, err)
		require.Equal(t, l.Fields(), again.Fields())
		require.Equal(t, l.End(), again.End())

		canonical, err := ParseLayout(l.Spec())
		require.NoError(t, err)
		require.Equal(t, l.Spec(), canonical.Spec())
		require.Equal(t, l.constants, canonical.constants)
		require.Equal(t, l.slots[:Version], canonical.slots[:Version])
	})
}

func TestIDsIncreaseInsideTheLeaseWhateverTheClockDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := anyLayout(t)
		rapid.SyncTest(t, func(t *rapid.T) {
			span := func(label string) time.Duration {
				return time.Duration(rapid.Int64Range(0, int64(50*l.Tick())).Draw(t, label))
			}
			origin := l.Epoch().Add(time.Hour)
			lease := Lease{
				Worker: rapid.Int64Range(0, l.MaxWorker()).Draw(t, "worker"),
				Now:    origin.Add(span("now")), From: origin.Add(span("from")), Tail: span("tail"),
			}
			lease.Until = lease.From.Add(span("length"))
			g, err := NewLeasedGenerator(l, lease)
			require.NoError(t, err)

			var ids []int64
			var last Parts
			t.Repeat(map[string]func(*rapid.T){
				"sleep": func(*rapid.T) { time.Sleep(span("sleep") / 10) },
				"renew": func(*rapid.T) {
					lease.Until = lease.Until.Add(span("more"))
					g.Renew(lease.Until, lease.Until.Add(-2*span("clock")))
				},
				"draw": func(t *rapid.T) {
					for range rapid.IntRange(1, 300).Draw(t, "n") {
						id, err := g.Next(t.Context())
						if err != nil {
							require.ErrorIs(t, err, ErrLeaseEnded)
							return
						}
						p, err := l.Decode(id)
						inside := !p.Time.Before(lease.From) && p.Time.Before(g.Used()) && !g.Used().After(lease.Until)
						later := p.Time.After(last.Time) || p.Time.Equal(last.Time) && p.Sequence > last.Sequence
						if err != nil || !inside || !later || p.Worker != lease.Worker {
							t.Fatalf("%+v after %+v on %+v: %v", p, last, lease, err)
						}
						ids, last = append(ids, id), p
					}
				},
			})
			if l.slots[Time].shift > l.slots[Sequence].shift {
				require.True(t, slices.IsSortedFunc(ids, func(a, b int64) int { return cmp.Compare(uint64(a), uint64(b)) }))
			}
		})
	})
}

func TestSlowCallersSpreadOverShards(t *testing.T) {
	const draws = 6400
	for _, l := range []*Layout{Snowflake, Snowflake53, Twitter, VestaLegacy} {
		for _, ticks := range []int{1, 10, 1024} {
			t.Run(fmt.Sprintf("%s every %d ticks", l.Name(), ticks), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					g := leased(t, l, Lease{Worker: 7, Now: noon, Until: l.End()})
					ids := make([]int64, draws)
					for i := range ids {
						var err error
						ids[i], err = g.Next(t.Context())
						require.NoError(t, err)
						time.Sleep(time.Duration(ticks) * l.Tick())
					}
					for _, n := range []int64{2, 3, 4, 7, 8, 10, 16, 32} {
						counts := make([]int, n)
						for _, id := range ids {
							counts[id%n]++
						}
						for shard, count := range counts {
							require.InEpsilon(t, draws/n, count, 0.3, "id %% %d = %d", n, shard)
						}
					}
				})
			})
		}
	}
}
