package sqlite_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/sqlite"
)

func firstID(t *testing.T, file string) int64 {
	t.Helper()
	ids, err := sqlite.Open(t.Context(), file)
	require.NoError(t, err)
	defer func() { require.NoError(t, ids.Close()) }()
	orders, err := ids.Ensure(t.Context(), "orders")
	require.NoError(t, err)
	id, err := orders.Next(t.Context())
	require.NoError(t, err)
	return id
}

func TestTheDSNThatAllocatorRefusesOpensTheCommandsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	last := firstID(t, "ids.db")
	for _, dsn := range []string{"sqlite:ids.db", "SQLite://ids.db", " sqlite:./ids.db\r\n"} {
		_, err := allocator.Open(t.Context(), dsn)
		require.ErrorContains(t, err, `import "github.com/idalloc/idalloc/allocator/sqlite" and call sqlite.Open(ctx, dsn)`)
		id := firstID(t, dsn)
		require.Greater(t, id, last, "%q has opened another file", dsn)
		last = id
	}
}

func TestAFileNamedLikeADSNIsNotPassedOver(t *testing.T) {
	t.Chdir(t.TempDir())
	firstID(t, "./sqlite:ids.db")
	_, err := sqlite.Open(t.Context(), "sqlite:ids.db")
	require.ErrorContains(t, err, `write "./sqlite:ids.db" for the first, or "ids.db" for the second`)
	require.NoFileExists(t, "ids.db")
}
