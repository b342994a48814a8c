package tenants_test

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

// failOver makes it look as if another server had been written to last.
func (f *fleet) failOver() { f.db.Admin.MustExec("UPDATE id_server SET server = 'another'") }

func (f *fleet) fences(t testing.TB) (count int64) {
	require.NoError(t, f.db.Admin.Get(&count, "SELECT fences FROM id_server"))
	return count
}

// holdUpFence keeps a fence from getting past the last tenant, until release is called.
// begun returns once one is waiting there.
func (f *fleet) holdUpFence(t *testing.T) (begun, release func()) {
	admin := f.db.Admin.MustBegin()
	t.Cleanup(func() { _ = admin.Rollback() })
	admin.MustExec("UPDATE id_alloc SET description = 'held' WHERE biz_tag = ?", f.names[len(f.names)-1])
	return func() {
		f.db.AwaitStatement(t, "SELECT biz_tag, max_id%FOR UPDATE")
	}, func() { require.NoError(t, admin.Commit()) }
}

// The table is small, so that the fence ends within the timeout on a busy machine too. Past that, callers fall back.
func TestOneProcessFencesWhileTheOthersServeTheirBuffersAndWait(t *testing.T) {
	f := newFleet(t, rig.Shared(t), 200)
	var processes []fleet
	for i := range 6 {
		f.open(t, f.db.DSN)
		f.draw(t, f.names[i:i+1], 1)
		processes = append(processes, *f)
	}
	f.failOver()
	begun, release := f.holdUpFence(t)
	var waiting errgroup.Group
	firsts := make([]int64, len(processes))
	for i, p := range processes {
		waiting.Go(func() error {
			empty, err := p.ids.Sequence(t.Context(), f.names[100])
			if err == nil {
				firsts[i], err = empty.Next(t.Context())
			}
			return err
		})
	}
	begun()
	for i, p := range processes {
		require.Equal(t, []int64{501}, p.draw(t, f.names[i:i+1], 500))
	}

	release()
	require.NoError(t, waiting.Wait())
	require.InDelta(t, 1.5e11, slices.Min(firsts), 0.51e11)
	require.InDelta(t, 1.5e11, slices.Max(firsts), 0.51e11)
	require.EqualValues(t, 1, f.fences(t))
	for _, p := range processes {
		require.Zero(t, p.ids.Stats().Outages)
	}
}

func TestAFenceFinishesThoughItsOpenHasGivenUp(t *testing.T) {
	f := newFleet(t, rig.Shared(t), tenants)
	f.failOver()
	begun, release := f.holdUpFence(t)
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	var opening errgroup.Group
	opening.Go(func() error {
		_, err := allocator.Open(ctx, f.db.DSN, allocator.WithLogger(slog.New(slog.DiscardHandler)))
		return err
	})
	begun()
	giveUp()
	require.ErrorIs(t, opening.Wait(), context.Canceled)

	release()
	require.Eventually(t, func() bool { return f.fences(t) == 1 }, time.Minute, 10*time.Millisecond)
}

// BenchmarkFirstIDAfterAFailover reports the median of five rounds, each against one plain UPDATE of all rows.
func BenchmarkFirstIDAfterAFailover(b *testing.B) {
	f := newFleet(b, rig.Start(b, rig.Options{Stock: true}), 50_000)
	var ratios, seconds []float64
	for b.Loop() {
		for range 5 {
			began := time.Now()
			f.db.Admin.MustExec("UPDATE id_alloc SET max_id = max_id + 1000")
			baseline := time.Since(began)

			f.failOver()
			began = time.Now()
			ids, err := allocator.Open(b.Context(), f.db.DSN, allocator.WithLogger(slog.New(slog.DiscardHandler)))
			require.NoError(b, err)
			f.ids = ids
			f.draw(b, f.names[:1], 1)
			took := time.Since(began)
			require.NoError(b, ids.Close())
			ratios, seconds = append(ratios, float64(took)/float64(baseline)), append(seconds, took.Seconds())
		}
	}
	require.EqualValues(b, len(ratios), f.fences(b))
	slices.Sort(ratios)
	slices.Sort(seconds)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ratios[len(ratios)/2], "x-update")
	b.ReportMetric(seconds[len(seconds)/2], "s")
}
