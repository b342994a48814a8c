package sqlitestore_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/internal/store/sqlitestore"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
	"github.com/idalloc/idalloc/internal/store/storetest"
)

func migrated(t *testing.T, name string) *sqlstore.Store {
	path := filepath.Join(t.TempDir(), name)
	_, err := sqlitestore.Migrate(t.Context(), path)
	require.NoError(t, err)
	require.FileExists(t, path)
	db, err := sqlitestore.Open(path)
	require.NoError(t, err)
	return db
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) storetest.Fixture { return storetest.OfSQL(t, migrated(t, "new dir/a?b#c%20.db")) })
}

func TestConstraints(t *testing.T) { storetest.RunConstraints(t, migrated(t, "ids.db")) }

func TestMigrateAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ids.db")
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			_, err := sqlitestore.Migrate(t.Context(), path)
			return err
		})
	}
	require.NoError(t, group.Wait())
}

func TestAnotherKindOfFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	const notes = "These are somebody's notes, and no database at all.\n"
	require.NoError(t, os.WriteFile(path, []byte(notes), 0o600))
	_, err := sqlitestore.Migrate(t.Context(), path)
	require.ErrorContains(t, err, "give the path of a SQLite file")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, notes, string(text))
}
