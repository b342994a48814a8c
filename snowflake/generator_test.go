package snowflake

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

var noon = time.Date(2024, 6, 1, 12, 0, 0, 0, time.UTC)

// tiny has 16 IDs a second, so that tests reach every limit in a few calls.
var tiny = mustDefine("tiny", "epoch=2020-01-01,tick=1s,time:32,worker:4,sequence:4")

func twoHours() Lease {
	return Lease{Worker: 7, From: noon, Until: noon.Add(2 * time.Hour), Now: noon, Tail: 15 * time.Minute}
}

func leased(tb testing.TB, l *Layout, lease Lease) *Generator {
	tb.Helper()
	g, err := NewLeasedGenerator(l, lease)
	require.NoError(tb, err)
	return g
}

func nextParts(t *testing.T, g *Generator) Parts {
	t.Helper()
	id, err := g.Next(t.Context())
	require.NoError(t, err)
	p, err := g.layout.Decode(id)
	require.NoError(t, err)
	return p
}

// drain takes IDs until Next fails.
func drain(ctx context.Context, g *Generator) ([]int64, error) {
	var ids []int64
	for {
		id, err := g.Next(ctx)
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
}

func cancelled() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

func TestStampFollowsTheLeaseClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := leased(t, Snowflake, twoHours())
		require.Zero(t, g.Used())
		p := nextParts(t, g)
		require.Equal(t, noon, p.Time)
		require.EqualValues(t, 7, p.Worker)

		time.Sleep(time.Minute)
		require.Equal(t, noon.Add(time.Minute), nextParts(t, g).Time)
		require.Equal(t, noon.Add(time.Minute+time.Millisecond), g.Used())
	})
}

func TestTicksLieWhollyInsideTheLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from := noon.Add(time.Hour + time.Millisecond)
		g := leased(t, tiny, Lease{From: from, Until: from.Add(3 * time.Second), Now: noon})
		began := time.Now()
		ids, err := drain(t.Context(), g)
		require.ErrorIs(t, err, ErrLeaseEnded)
		require.Zero(t, time.Since(began), "it must not wait for the clock to reach From")
		first, err := tiny.Decode(ids[0])
		require.NoError(t, err)
		require.Equal(t, noon.Add(time.Hour+time.Second), first.Time)
		require.Equal(t, noon.Add(time.Hour+3*time.Second), g.Used())
	})
}

func TestTailOutlastsAnyOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := twoHours()
		g := leased(t, tiny, lease)
		time.Sleep(30 * 24 * time.Hour)
		p := nextParts(t, g)
		require.Equal(t, lease.Until.Add(-lease.Tail), p.Time)

		ids, err := drain(t.Context(), g)
		require.ErrorIs(t, err, ErrLeaseEnded)
		require.Len(t, ids, 15*60*16-int(p.Sequence)-1)
		require.Equal(t, lease.Until, g.Used())

		later := noon.Add(31 * 24 * time.Hour)
		g.Renew(later.Add(time.Hour), later)
		require.WithinDuration(t, later, nextParts(t, g).Time, time.Second)
	})
}

func TestRenewNeverShortensOrGoesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := leased(t, Snowflake, twoHours())
		time.Sleep(time.Minute)
		before := nextParts(t, g)
		g.Renew(noon, noon.Add(-time.Hour))
		after := nextParts(t, g)
		require.Equal(t, before.Time, after.Time)
		require.Equal(t, before.Sequence+1, after.Sequence)

		time.Sleep(2 * time.Hour)
		require.Equal(t, noon.Add(time.Hour), nextParts(t, g).Time)
	})
}

func TestPaceIsTheRateAfterTenSecondsOfBurst(t *testing.T) {
	for name, lead := range map[string]time.Duration{"on time": 0, "lease ahead of the clock": time.Hour} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				lease := twoHours()
				lease.From = noon.Add(lead)
				g := leased(t, tiny, lease)
				time.Sleep(time.Minute) // idle time must not add to the burst

				ids, err := drain(cancelled(), g)
				require.ErrorIs(t, err, context.Canceled)
				require.InDelta(t, 10*16, len(ids), 3)

				began := time.Now()
				for range 5 * 16 {
					nextParts(t, g)
				}
				require.Equal(t, 5*time.Second, time.Since(began))
			})
		})
	}
}

func TestWriteAheadComesBeforeUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			recorded time.Time
			calls    int
			failure  error
			slack    = 2 * time.Second
		)
		lease := twoHours()
		lease.WriteAhead = func(need time.Time) (time.Time, error) {
			if failure != nil {
				return time.Time{}, failure
			}
			calls++
			recorded = need.Add(slack)
			return recorded, nil
		}
		g := leased(t, tiny, lease)
		for range 9 {
			require.False(t, nextParts(t, g).Time.Add(time.Second).After(recorded))
			time.Sleep(time.Second)
		}
		require.Equal(t, 3, calls)

		failure = errors.New("disk full")
		_, err := g.Next(t.Context())
		require.ErrorIs(t, err, failure)
		require.Equal(t, recorded, g.Used())

		failure, slack = nil, -time.Millisecond
		_, err = g.Next(t.Context())
		require.ErrorContains(t, err, "short of")

		slack = 0
		require.Equal(t, noon.Add(9*time.Second), nextParts(t, g).Time)
	})
}

func TestWaitingForAnotherWriteAheadCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		lease := twoHours()
		lease.WriteAhead = func(need time.Time) (time.Time, error) {
			<-release
			return need, nil
		}
		g := leased(t, tiny, lease)
		writer := make(chan error)
		go func() {
			_, err := g.Next(t.Context())
			writer <- err
		}()
		synctest.Wait()
		_, err := g.Next(cancelled())
		require.ErrorIs(t, err, context.Canceled)

		require.Zero(t, g.Stop())
		close(release)
		require.ErrorIs(t, <-writer, ErrLeaseEnded)
	})
}

// Real time and real threads: 16 IDs a millisecond make goroutines race for a new tick all the time.
func TestConcurrentCallersNeverRepeatOrPassStop(t *testing.T) {
	l := mustDefine("racy", "epoch=2020-01-01,time:41,worker:4,sequence:4")
	for range 3 {
		g := leased(t, l, twoHours())
		drawn := make([][]int64, 8)
		errs := make([]error, len(drawn))
		var wg sync.WaitGroup
		for i := range drawn {
			wg.Go(func() { drawn[i], errs[i] = drain(t.Context(), g) })
		}
		for i := range 1000 {
			nextParts(t, g)
			if i%100 == 0 {
				g.Renew(noon, noon.Add(time.Duration(i%3)*time.Second))
			}
		}
		used := g.Stop()
		wg.Wait()

		for i, ids := range drawn {
			require.ErrorIs(t, errs[i], ErrLeaseEnded)
			require.True(t, slices.IsSorted(ids))
		}
		all := slices.Concat(drawn...)
		slices.Sort(all)
		require.Equal(t, len(all), len(slices.Compact(slices.Clone(all))), "an ID was repeated")
		if len(all) > 0 {
			last, err := l.Decode(all[len(all)-1])
			require.NoError(t, err)
			require.True(t, last.Time.Before(used))
		}
		g.Renew(noon.Add(24*time.Hour), noon)
		_, err := g.Next(t.Context())
		require.ErrorIs(t, err, ErrLeaseEnded)
		require.Equal(t, used, g.Stop())
	}
}

func TestGeneratorRefusesWhatTheLayoutCannotHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := NewLeasedGenerator(Snowflake, Lease{Worker: 1024, Now: noon})
		require.ErrorContains(t, err, "use 0 to 1023")
		_, err = NewLeasedGenerator(Snowflake, Lease{Now: Snowflake.Epoch().Add(-time.Second)})
		require.ErrorContains(t, err, "before layout snowflake begins")
		_, err = NewLeasedGenerator(Snowflake, Lease{Now: noon, Tail: -1})
		require.ErrorContains(t, err, "negative")

		g := leased(t, Baidu, Lease{Now: Baidu.End().Add(-time.Second), Until: Baidu.End().Add(time.Hour)})
		_, err = drain(t.Context(), g)
		require.ErrorContains(t, err, "past the end of layout baidu")
		require.Equal(t, Baidu.End(), g.Used())
	})
}

func TestNextRangeStopsAtTheEndOfATick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
		g, err := NewLeasedGenerator(Snowflake, Lease{Worker: 1, From: now, Now: now, Until: now.Add(time.Hour)})
		require.NoError(t, err)
		var all []int64
		for range 10 {
			first, count, err := g.NextRange(t.Context(), 3000)
			require.NoError(t, err)
			for i := range count {
				all = append(all, first+i)
			}
			single, err := g.Next(t.Context())
			require.NoError(t, err)
			all = append(all, single)
		}
		require.Greater(t, len(all), 4*4096)
		require.IsIncreasing(t, all)
	})
}
