package store_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

func TestScratchTablesHaveTheColumnsOfTheMigratedOnes(t *testing.T) {
	t.Parallel()
	db := rig.Shared(t).NewDatabase(t)
	_, err := mysqlstore.Migrate(t.Context(), db.Config)
	require.NoError(t, err)
	scratch, err := mysqlstore.Open(db.Config, mysqlstore.Options{TablePrefix: "scratch_"})
	require.NoError(t, err)
	defer scratch.Close()
	require.NoError(t, mysqlstore.CreateScratch(t.Context(), scratch))

	columnsOf := func(table string) (columns []string) {
		require.NoError(t, db.Admin.Select(&columns, "SELECT CONCAT_WS(' ', column_name, column_type, is_nullable, column_default) "+
			"FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ? ORDER BY ordinal_position", table))
		return columns
	}
	for _, table := range []string{"id_alloc", "id_worker", "id_server"} {
		require.Equal(t, columnsOf(table), columnsOf("scratch_"+table))
	}
}
