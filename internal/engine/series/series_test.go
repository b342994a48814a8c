package series_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/series"
	rules "github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

// A sharingAllocator acts as the real one does when callers share a read or a
// reservation: the first answer after an insert is one that predates it.
type sharingAllocator struct {
	db                   *memstore.Store
	staleRead, staleDraw bool
}

func (a *sharingAllocator) Do(ctx context.Context, op func(context.Context, store.SeriesStore) error) error {
	a.staleRead, a.staleDraw = true, true
	return op(ctx, a.db)
}

func (a *sharingAllocator) Sequence(ctx context.Context, name string) (sharedRow, error) {
	_, err := a.db.Get(ctx, name)
	if a.staleRead {
		a.staleRead, err = false, store.ErrNotFound
	}
	return sharedRow{a, name}, err
}

func (*sharingAllocator) ReserveAhead(_, _ sharedRow) error { return nil }
func (*sharingAllocator) Prefetches() bool                  { return false }
func (*sharingAllocator) Prefetch(sharedRow)                {}
func (*sharingAllocator) Forget(sharedRow)                  {}

type sharedRow struct {
	*sharingAllocator
	name string
}

func (r sharedRow) Next(ctx context.Context) (int64, error) {
	row, err := r.db.Get(ctx, r.name)
	if r.staleDraw {
		r.staleDraw, err = false, store.ErrNotFound
	}
	return row.MaxID, err
}

func TestAnAnswerThatPredatesTheInsertIsNotFinal(t *testing.T) {
	ids := &sharingAllocator{db: memstore.New(0)}
	ids.db.PutSeries(rules.Definition{Name: "so", Format: "{n}", Zone: "UTC", Step: 1, FailoverGap: 100})
	so, err := new(series.Set[sharedRow]).Open(t.Context(), "so", ids, time.Now)
	require.NoError(t, err)
	number, err := so.Next(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "1", number)

	ids.db.Edit(func(state *memstore.State) { clear(state.Rows) })
	number, err = so.Next(t.Context())
	require.NoError(t, err)
	assert.Regexp(t, `^[12]\d\d$`, number, "a lost row starts past the gap")
}
