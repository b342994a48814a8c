package server_test

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/remote"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/servertest"
)

// A source is one way to IDs, with a count of what has come from it.
type source struct {
	draw               func(context.Context) (int64, error)
	numbers, fallbacks atomic.Int64
}

func numbers(s *source) int64   { return s.numbers.Load() }
func fallbacks(s *source) int64 { return s.fallbacks.Load() }

// A load draws from all its sources until it is stopped. Any error fails the test.
type load struct {
	t       *testing.T
	sources []*source
	stopped atomic.Bool
	callers sync.WaitGroup

	mu  sync.Mutex
	ids []int64
}

func (l *load) add(callers int, draw func(context.Context) (int64, error)) {
	s := &source{draw: draw}
	l.sources = append(l.sources, s)
	l.t.Cleanup(l.stop)
	for range callers {
		l.callers.Go(func() {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
			defer cancel()
			for !l.stopped.Load() && l.drawFrom(ctx, s) {
			}
		})
	}
}

func (l *load) drawFrom(ctx context.Context, s *source) bool {
	id, err := s.draw(ctx)
	if !assert.NoError(l.t, err) {
		return false
	}
	if id < sequence.FallbackFloor {
		s.numbers.Add(1)
	} else {
		s.fallbacks.Add(1)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ids = append(l.ids, id)
	return true
}

// awaitMore returns once every source has given several segments' worth of a kind.
func (l *load) awaitMore(kind func(*source) int64) {
	l.t.Helper()
	var targets []int64
	for _, s := range l.sources {
		targets = append(targets, kind(s)+300)
	}
	for i, s := range l.sources {
		waitUntil(l.t, "more IDs have come", func() bool { return kind(s) >= targets[i] || l.t.Failed() })
	}
}

func (l *load) stop() {
	l.stopped.Store(true)
	l.callers.Wait()
}

func (l *load) requireDistinct() {
	l.t.Helper()
	l.stop()
	slices.Sort(l.ids)
	drawn := len(l.ids)
	require.Zero(l.t, drawn-len(slices.Compact(l.ids)), "IDs were repeated")
	l.t.Logf("%d IDs", drawn)
}

func (l *load) addServer(p *process) {
	l.add(4, func(ctx context.Context) (int64, error) { return p.draw(ctx, "/api/segment/get/orders") })
}

func (l *load) addRemote(servers ...*process) *allocator.Allocator {
	config := remote.Config{Token: token}
	for _, p := range servers {
		config.Servers = append(config.Servers, p.url)
	}
	ids, err := remote.Open(l.t.Context(), config, allocator.WithLogger(servertest.Quiet))
	require.NoError(l.t, err)
	l.t.Cleanup(func() { require.NoError(l.t, ids.Close()) })
	orders, err := ids.Sequence(l.t.Context(), "orders")
	require.NoError(l.t, err)
	l.add(1, func(ctx context.Context) (int64, error) {
		time.Sleep(time.Millisecond) // or fallback IDs would fill the memory
		return orders.Next(ctx)
	})
	return ids
}

// Small segments keep reservations in flight when the kill comes.
const smallSegments = "INSERT INTO id_alloc (biz_tag, step, max_step) VALUES ('orders', 50, 50)"

func TestMySQLKilledUnderLoad(t *testing.T) {
	t.Parallel()
	mysql := rig.Start(t, rig.Options{})
	db := migrated(t, mysql, smallSegments)
	a, b, l := serve(t, db.DSN), serve(t, db.DSN), &load{t: t}
	l.addServer(a)
	l.addServer(b)
	l.addRemote(a, b)
	l.awaitMore(numbers)

	mysql.Kill(t)
	l.awaitMore(fallbacks)
	for _, p := range []*process{a, b} {
		health, err := p.get(t.Context(), "/healthz")
		require.NoError(t, err)
		require.JSONEq(t, `{"status":"fallback"}`, health)
	}

	mysql.Start(t)
	l.awaitMore(numbers)
	l.requireDistinct()
}

func TestServersKilledUnderRemoteLoad(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), smallSegments)
	port, err := rig.ReservePort()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, port.Release()) })
	spare, err := rig.ReservePort()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, spare.Release()) })
	a, b, l := serve(t, db.DSN, "--listen", port.Addr()), serve(t, db.DSN, "--listen", spare.Addr()), &load{t: t}
	l.addRemote(a, b)
	l.addRemote(b, a)
	l.awaitMore(numbers)

	a.kill(t)
	l.awaitMore(numbers)
	b.kill(t)
	l.awaitMore(fallbacks)
	serve(t, db.DSN, "--listen", port.Addr())
	l.awaitMore(numbers)
	l.requireDistinct()
}

func TestRestartsDuringAnOutageRepeatNothing(t *testing.T) {
	t.Parallel()
	mysql := rig.Shared(t)
	db, proxy, state := migrated(t, mysql, smallSegments), rig.NewProxy(t, mysql.Addr), t.TempDir()
	seen := map[int64]bool{}
	for range 4 {
		p := serve(t, proxy.DSN(db), "--state-dir", state)
		proxy.Cut()
		for range 20 {
			for _, path := range []string{"/api/segment/get/orders", "/api/snowflake/get/any", "/genid"} {
				id, err := p.draw(t.Context(), path)
				require.NoError(t, err)
				require.False(t, seen[id], "%s repeated %d", path, id)
				seen[id] = true
			}
		}
		p.kill(t)
	}
}
