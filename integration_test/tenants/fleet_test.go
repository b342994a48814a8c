// Package tenants_test runs one sequence per tenant on MySQL.
package tenants_test

import (
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

func TestMain(m *testing.M) { rig.Main(m) }

const prefix = "tenant/"

// A fleet is an allocator on a table of many tenants' sequences.
type fleet struct {
	server   *rig.Server
	db       *rig.Database
	names    []string
	ids      *allocator.Allocator
	controls settings.Controls
}

func newFleet(t testing.TB, server *rig.Server, tenants int) *fleet {
	t.Helper()
	f := &fleet{server: server, db: server.NewDatabase(t)}
	_, err := mysqlstore.Migrate(t.Context(), f.db.Config)
	require.NoError(t, err)
	for i := range tenants {
		// As long as a name with a UUID in it.
		f.names = append(f.names, fmt.Sprintf("%s%036d", prefix, i))
	}
	for batch := range slices.Chunk(f.names, 5000) {
		f.db.Admin.MustExec("INSERT INTO id_alloc (biz_tag) VALUES ('" + strings.Join(batch, "'), ('") + "')")
	}
	return f
}

func (f *fleet) open(t testing.TB, dsn string, options ...allocator.Option) {
	t.Helper()
	ids, err := allocator.Open(t.Context(), dsn, append(options, settings.WithControls(&f.controls),
		allocator.WithLogger(slog.New(slog.DiscardHandler)),
	)...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ids.Close()) })
	f.ids = ids
}

func (f *fleet) preload(t testing.TB) {
	t.Helper()
	opened, err := f.ids.Preload(t.Context(), prefix)
	require.NoError(t, err)
	require.Equal(t, len(f.names), opened)
}

// draw takes count IDs for each of the names, and returns the last of each.
func (f *fleet) draw(t testing.TB, names []string, count int) []int64 {
	t.Helper()
	last := make([]int64, len(names))
	var group errgroup.Group
	group.SetLimit(8)
	for i, name := range names {
		group.Go(func() error {
			sequence, err := f.ids.Sequence(t.Context(), name)
			for n := 0; n < count && err == nil; n++ {
				last[i], err = sequence.Next(t.Context())
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	return last
}

// fillSecondBuffers takes each sequence past its low-water mark, where it holds
// two segments and so the most memory. It goes a few at a time, since a refill
// has a goroutine while it lasts.
func (f *fleet) fillSecondBuffers(t testing.TB) {
	t.Helper()
	refilled := 0
	for batch := range slices.Chunk(f.names, len(f.names)/50) {
		f.draw(t, batch, 150)
		refilled += len(batch)
		require.Eventually(t, func() bool {
			return f.ids.Stats().Database.Reservations >= int64(len(f.names)+refilled)
		}, 5*time.Minute, 50*time.Millisecond)
	}
}

func (f *fleet) heartbeat(t testing.TB) {
	t.Helper()
	require.NoError(t, f.controls.Heartbeat(t.Context()))
}

// statements returns how many reads and writes the server ran during work.
func (f *fleet) statements(t testing.TB, work func()) int {
	t.Helper()
	count := func() (total int) {
		var counters []struct {
			Name  string `db:"Variable_name"`
			Value int    `db:"Value"`
		}
		require.NoError(t, f.server.Admin.Select(&counters, "SHOW GLOBAL STATUS WHERE Variable_name IN ('Com_select', 'Com_update')"))
		require.Len(t, counters, 2)
		return counters[0].Value + counters[1].Value
	}
	before := count()
	work()
	return count() - before
}

// A footprint is the live heap, the goroutines' stacks and their number.
type footprint struct{ heap, stacks, goroutines int }

func measureFootprint() footprint {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the sync.Pools
	runtime.ReadMemStats(&memory)
	return footprint{int(memory.HeapAlloc), int(memory.StackInuse), runtime.NumGoroutine()}
}

func (f *fleet) bytesEach(before footprint) float64 {
	now := measureFootprint()
	return float64(now.heap+now.stacks-before.heap-before.stacks) / float64(len(f.names))
}

// renew replaces the allocator by a preloaded one, whose own first upkeep is a
// minute away and so stays out of the counts.
func (f *fleet) renew(t testing.TB) {
	t.Helper()
	require.NoError(t, f.ids.Close())
	f.open(t, f.db.DSN)
	f.preload(t)
}
