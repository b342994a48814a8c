package server_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/snowflake"
)

func TestDocumentedSQLKeepsOffLeafsWorkers(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/replacing.md")
	require.NoError(t, err)
	setAside := regexp.MustCompile(`(?s)UPDATE id_worker .*?;`).FindString(string(page))
	require.Contains(t, setAside, "worker <= 31")
	// Every other worker is busy, so that without the statement Leaf's would be taken first.
	db := migrated(t, rig.Shared(t), "UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 7200 WHERE worker > 31", setAside)
	draw := func() snowflake.Parts {
		id, err := serve(t, db.DSN).draw(t.Context(), "/api/snowflake/get/any")
		require.NoError(t, err)
		parts, err := snowflake.Leaf.Decode(id)
		require.NoError(t, err)
		return parts
	}
	require.Greater(t, draw().Worker, int64(31))

	// Were one of them ever taken, it would be for the time after Leaf has gone.
	db.Admin.MustExec("UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 86400 * IF(worker > 31, 60, 20)")
	require.Greater(t, time.Until(draw().Time), 20*24*time.Hour)
}
