// Package allocator_test holds the allocator's main job to real MySQL.
package allocator_test

import (
	"log/slog"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

func TestMain(m *testing.M) {
	if dsn := os.Getenv(childVariable); dsn != "" {
		os.Exit(drawAsChild(dsn))
	}
	rig.Main(m)
}

var quiet = allocator.WithLogger(slog.New(slog.DiscardHandler))

// migrated returns a new database with idalloc's tables, after running setUp in it.
func migrated(t testing.TB, server *rig.Server, setUp string) *rig.Database {
	t.Helper()
	db := server.NewDatabase(t)
	_, err := mysqlstore.Migrate(t.Context(), db.Config)
	require.NoError(t, err)
	db.Admin.MustExec(setUp)
	return db
}

func open(t testing.TB, dsn string, options ...allocator.Option) *allocator.Allocator {
	t.Helper()
	ids, err := allocator.Open(t.Context(), dsn, append(options, quiet)...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ids.Close()) })
	return ids
}

func openSequence(t testing.TB, ids *allocator.Allocator, name string) *allocator.Sequence {
	t.Helper()
	sequence, err := ids.Sequence(t.Context(), name)
	require.NoError(t, err)
	return sequence
}

func next(t testing.TB, sequence *allocator.Sequence) int64 {
	t.Helper()
	id, err := sequence.Next(t.Context())
	require.NoError(t, err)
	return id
}

var isFallback = allocator.IsFallback

func requireDistinct(t testing.TB, ids []int64) {
	t.Helper()
	sorted := slices.Sorted(slices.Values(ids))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			t.Fatalf("%d was handed out twice", sorted[i])
		}
	}
}
