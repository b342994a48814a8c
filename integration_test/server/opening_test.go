package server_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestAServerHasNumbersForTheSequencesWrittenLast(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t),
		"INSERT INTO id_alloc (biz_tag, update_time) SELECT CONCAT('tenant/', worker), NOW() - INTERVAL worker HOUR FROM id_worker")
	proxy := rig.NewProxy(t, rig.Shared(t).Addr)
	running := serve(t, proxy.DSN(db))
	waitUntil(t, "1,000 sequences have reserved", func() bool {
		var reserved int
		return db.Admin.Get(&reserved, "SELECT COUNT(*) FROM id_alloc WHERE max_id = 1001") == nil && reserved >= 1000
	})
	var firstIdle int
	require.NoError(t, db.Admin.Get(&firstIdle, "SELECT MIN(CAST(SUBSTRING(biz_tag, 8) AS SIGNED)) FROM id_alloc WHERE max_id = 1"))
	require.Equal(t, 1001, firstIdle)

	proxy.Silence()
	id, err := running.draw(t.Context(), "/api/segment/get/tenant%2F1")
	require.NoError(t, err)
	require.EqualValues(t, 1, id)
}
