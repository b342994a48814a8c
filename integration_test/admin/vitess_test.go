package admin_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestManySequencesBehindAStandInForVitess(t *testing.T) {
	t.Parallel()
	const tenants = 11 * 1024
	db := rig.Shared(t).NewDatabase(t)
	c := asOnVitess(t, db)
	c.ok("migrate")
	c.ok("migrate")
	// Names in both letter cases, so that pages must follow the collation and not the bytes.
	db.Admin.MustExec("INSERT INTO id_alloc (biz_tag) SELECT CONCAT(IF(low.slot % 2, 'T', 't'), high.slot * 1024 + low.slot) " +
		"FROM id_gapless_lock AS high, id_gapless_lock AS low WHERE high.slot < 11")

	db.Admin.MustExec("UPDATE id_server SET server = 'the primary before a reparent', boot = NULL")
	require.Greater(t, c.next("t0", 1)[0], int64(1000))
	require.Equal(t, []int64{1}, column[int64](t, db, "SELECT COUNT(DISTINCT max_id) FROM id_alloc WHERE biz_tag <> 't0' HAVING MIN(max_id) > 1000"),
		"the fence moves each row, and once")

	require.Len(t, decode[[]status](t, c.ok("list", "--json")), tenants)
	require.Equal(t, tenants, strings.Count(c.ok("export"), "    step:"))
	opened, err := c.allocator().Preload(t.Context(), "t")
	require.NoError(t, err)
	require.Equal(t, tenants, opened)
	require.Contains(t, c.ok("doctor"), "11264 checked")

	db.Admin.MustExec("ALTER TABLE id_server ENGINE = MyISAM")
	require.Contains(t, c.run("", "doctor").stdout, "InnoDB", "doctor must find the tables in information_schema")
}
