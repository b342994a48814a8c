package allocator_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

var errRefused = errors.New("connection refused")

// A world is a database in memory, on fake time, that can be slow, silent or down.
type world struct {
	*memstore.Store
	t         *testing.T
	latency   time.Duration
	fenceTime time.Duration

	silent    atomic.Bool
	missing   atomic.Bool  // reservations match no row
	lockedRow atomic.Value // its name
	checks    atomic.Int64

	mu  sync.Mutex
	log bytes.Buffer
}

func inWorld(t *testing.T, test func(*testing.T, *world)) {
	faketime.Test(t, func(t *testing.T) {
		w := &world{Store: memstore.New(1), t: t}
		w.Edit(func(s *memstore.State) { s.ClockSkew = time.Until(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)) })
		test(t, w)
	})
}

func (w *world) travel(ctx context.Context, name string) error {
	delay := w.latency
	if w.silent.Load() || w.lockedRow.Load() == name {
		delay = time.Hour
	}
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *world) Check(ctx context.Context) (store.Status, error) {
	w.checks.Add(1)
	if err := w.travel(ctx, "no row"); err != nil {
		return store.Status{}, err
	}
	return w.Store.Check(ctx)
}

func (w *world) Advance(ctx context.Context, advance sequence.Advance) (int64, bool, error) {
	if err := w.travel(ctx, advance.Row.Name); err != nil || w.missing.Load() {
		return 0, false, err
	}
	return w.Store.Advance(ctx, advance)
}

func (w *world) Get(ctx context.Context, name string) (sequence.Row, error) {
	if w.silent.Load() {
		return sequence.Row{}, w.travel(ctx, name)
	}
	return w.Store.Get(ctx, name)
}

func (w *world) Fence(ctx context.Context, fence store.Fence) (bool, error) {
	time.Sleep(w.fenceTime)
	return w.Store.Fence(ctx, fence)
}

func (w *world) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(line)
}

func (w *world) logged() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.String()
}

func (w *world) fail(err error) { w.Edit(func(s *memstore.State) { s.Failure = err }) }

// define adds a sequence, or changes it as an admin's UPDATE would.
func (w *world) define(name string, edit func(*sequence.Row)) {
	w.Edit(func(s *memstore.State) {
		row, exists := s.Rows[name]
		if !exists {
			row = sequence.NewRow(name)
		}
		edit(&row)
		row.HadFallback = row.SharesIDSpace()
		s.Rows[name] = row
	})
}

func stepOf(n int64) func(*sequence.Row) { return func(r *sequence.Row) { r.Step, r.MaxStep = n, n } }

func (w *world) tryOpen(options ...allocator.Option) (*allocator.Allocator, error) {
	ids, err := allocator.OpenConfig(w.t.Context(), nil, append(options, settings.WithStore(w), allocator.WithLogger(slog.New(slog.NewTextHandler(w, nil))))...)
	if err == nil {
		w.t.Cleanup(func() { require.NoError(w.t, ids.Close()) })
	}
	return ids, err
}

func (w *world) open(options ...allocator.Option) *allocator.Allocator {
	w.t.Helper()
	ids, err := w.tryOpen(options...)
	require.NoError(w.t, err)
	return ids
}

// sequence returns once the reservation at opening has come to rest, so that no test races with that.
func (w *world) sequence(ids *allocator.Allocator, name string) *allocator.Sequence {
	w.t.Helper()
	seq, err := ids.Sequence(w.t.Context(), name)
	require.NoError(w.t, err)
	synctest.Wait()
	return seq
}

// draw returns the last of n IDs, once what they set off has come to rest.
func (w *world) draw(seq *allocator.Sequence, n int) (last int64) {
	w.t.Helper()
	for range n {
		var err error
		last, err = seq.Next(w.t.Context())
		require.NoError(w.t, err)
		synctest.Wait()
	}
	return last
}

func requireSnowflake(t *testing.T, id int64) {
	t.Helper()
	require.True(t, allocator.IsFallback(id), "%d is a number", id)
}
