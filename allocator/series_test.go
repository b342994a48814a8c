package allocator_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

func TestASeriesAllocatesOnlyItsStringAndSavesNothing(t *testing.T) {
	db, dir := memstore.New(0), t.TempDir()
	db.PutSeries(series.Definition{Name: "So", Format: "SO-{yyyy}-{n:6}", Zone: "UTC", Step: 100_000, FailoverGap: 100_000})
	ids, err := allocator.OpenConfig(t.Context(), nil, settings.WithStore(db), allocator.WithStateDir(dir))
	require.NoError(t, err)
	defer ids.Close()
	so, err := ids.Series(t.Context(), "sO")
	require.NoError(t, err)
	assert.Equal(t, "So", so.Name())
	ctx := t.Context()
	assert.EqualValues(t, 1, testing.AllocsPerRun(1000, func() { _, err = so.Next(ctx) }))
	require.NoError(t, err)

	require.NoError(t, ids.Close())
	_, err = so.Next(ctx)
	assert.ErrorIs(t, err, allocator.ErrClosed)
	saved, err := os.ReadFile(filepath.Join(dir, "slot-0.sequences.json"))
	require.NoError(t, err)
	assert.NotContains(t, string(saved), "_series:")
}

func TestAStoreWithoutSeriesSaysSo(t *testing.T) {
	ids, err := allocator.OpenConfig(t.Context(), nil, settings.WithStore(struct{ store.Store }{memstore.New(0)}))
	require.NoError(t, err)
	defer ids.Close()
	_, err = ids.Series(t.Context(), "so")
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	assert.True(t, ids.Stats().Database.Up)
}
