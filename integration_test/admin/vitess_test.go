package admin_test

import (
	"fmt"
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

func TestTablesBehindAStandInForVitess(t *testing.T) {
	t.Parallel()
	db, _ := newDatabase(t, rig.Shared(t), `CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY); INSERT INTO orders VALUES (4711);
		CREATE TABLE shipments (what BIGINT, FOREIGN KEY (what) REFERENCES orders (id))`)
	c, before := asOnVitess(t, db), definitionOf(t, db, "orders")

	for _, how := range []string{"orders --table orders.id", "orders --table orders.id --at-once", "--all"} {
		refused := c.run("", strings.Fields("adopt --yes "+how)...)
		require.NotZero(t, refused.code, how)
		require.Contains(t, refused.stdout+refused.stderr, "ignores LOCK TABLES", how)
	}
	require.Equal(t, before, definitionOf(t, db, "orders"))
	require.Empty(t, column[string](t, db, "SHOW TABLES LIKE 'id_alloc'"))

	// These take the schema past 10,000 columns, and sort before the table that refers to orders.
	wide := make([]string, 1000)
	for i := range wide {
		wide[i] = fmt.Sprintf("c%d BIT", i)
	}
	for i := range 11 {
		db.Admin.MustExec(fmt.Sprintf("CREATE TABLE a%d (%s) ENGINE = MyISAM", i, strings.Join(wide, ", ")))
	}
	db.Admin.MustExec("SET foreign_key_checks = 0; ALTER TABLE orders MODIFY id BIGINT NOT NULL")
	created := c.run("", "create", "orders", "--table", "orders.id")
	require.Zero(t, created.code, created.stderr)
	require.Contains(t, created.stderr, "shipments.what")
	require.Greater(t, c.next("orders", 1)[0], int64(4711))
	require.Equal(t, []string{""}, column[string](t, db, "SELECT database_name FROM id_column"))
	require.Contains(t, c.run("", "doctor", "orders").stdout, "orders.id")
}
