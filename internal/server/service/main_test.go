package service_test

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// slowStore takes a second over each reservation of a name that starts with
// "slow", and over each read of one that starts with "missing".
type slowStore struct {
	*memstore.Store
	waiting atomic.Int64
	// reads counts the calls that a check or an overview may make.
	reads atomic.Int64
	// silent makes them wait until they are cancelled.
	silent atomic.Bool
}

func (s *slowStore) read(ctx context.Context) error {
	if s.reads.Add(1); s.silent.Load() {
		<-ctx.Done()
	}
	return ctx.Err()
}

func (s *slowStore) Check(ctx context.Context) (store.Status, error) {
	if err := s.read(ctx); err != nil {
		return store.Status{}, err
	}
	return s.Store.Check(ctx)
}

func (s *slowStore) Fullest(ctx context.Context, n int) ([]sequence.Row, error) {
	if err := s.read(ctx); err != nil {
		return nil, err
	}
	return s.Store.Fullest(ctx, n)
}

func (s *slowStore) Rows(ctx context.Context, names []string) ([]sequence.Row, error) {
	if err := s.read(ctx); err != nil {
		return nil, err
	}
	return s.Store.Rows(ctx, names)
}

func (s *slowStore) delay(name, prefix string) {
	if strings.HasPrefix(name, prefix) {
		s.waiting.Add(1)
		defer s.waiting.Add(-1)
		time.Sleep(time.Second)
	}
}

func (s *slowStore) Peek(ctx context.Context, name string) (sequence.Row, bool, error) {
	s.delay(name, "missing")
	return s.Store.Peek(ctx, name)
}

func (s *slowStore) Advance(ctx context.Context, advance sequence.Advance) (int64, bool, error) {
	s.delay(advance.Row.Name, "slow")
	return s.Store.Advance(ctx, advance)
}

type world struct {
	*service.Service
	t        *testing.T
	db       *slowStore
	ids      *allocator.Allocator
	controls settings.Controls
}

// inWorld runs test on fake time, with a service that has the sequence orders.
func inWorld(t *testing.T, test func(*testing.T, world)) {
	faketime.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))) // past the layouts' epoch
		quiet, db := slog.New(slog.DiscardHandler), &slowStore{Store: memstore.New(1)}
		var controls settings.Controls
		ids, err := allocator.OpenConfig(t.Context(), nil, settings.WithStore(db), settings.WithControls(&controls), settings.OpenEmpty, allocator.WithLogger(quiet))
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, ids.Close()) })
		w := world{service.New(service.Config{IDs: ids, Controls: controls, Reader: db, Logger: quiet}), t, db, ids, controls}
		w.put("orders")
		test(t, w)
	})
}

func (w world) put(name string, edits ...func(*sequence.Row)) {
	row := sequence.NewRow(name)
	for _, edit := range edits {
		edit(&row)
	}
	row.HadFallback = row.FallsBack()
	w.db.Put(row)
}

func (w world) start() { w.t.Cleanup(w.Start(w.t.Context())) }

var errCut = errors.New("the cable is cut")

// loseDatabase starts an outage, with empty buffers.
func (w world) loseDatabase() {
	w.db.Edit(func(state *memstore.State) { state.Failure = errCut })
	w.controls.MarkDown(errCut)
	w.controls.DropBuffers()
}

func (w world) batch(ctx context.Context, name string, count int64) (ids []int64, err error) {
	err = w.Batch(ctx, name, count, func(parts iter.Seq[[]int64]) {
		for part := range parts {
			ids = append(ids, part...)
		}
	})
	return ids, err
}
