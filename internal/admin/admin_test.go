package admin

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/ddl"
	"github.com/idalloc/idalloc/internal/store/sqlitestore"
)

func newStore(t *testing.T) *admindb.DB {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ids.db")
	_, err := sqlitestore.Migrate(t.Context(), path)
	require.NoError(t, err)
	db, err := admindb.Of(sqlitestore.Open(path))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	db.DB().MustExec("PRAGMA synchronous = OFF")
	return db
}

func agree([]string) error { return nil }

func runSQL(t *testing.T, db *admindb.DB, text string, confirm Confirm) ([]int64, error) {
	t.Helper()
	script, err := ddl.Parse(strings.NewReader(text))
	require.NoError(t, err, text)
	values, _, err := RunScript(t.Context(), db, script, confirm)
	return values, err
}

func mustRunSQL(t *testing.T, db *admindb.DB, text string) []int64 {
	t.Helper()
	values, err := runSQL(t, db, text, agree)
	require.NoError(t, err, text)
	return values
}
