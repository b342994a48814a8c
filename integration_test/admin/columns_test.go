package admin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestRememberedColumnsBoundEveryCommand(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, `
			CREATE TABLE orders_0 (id BIGINT PRIMARY KEY);
			CREATE TABLE orders_1 (id INT PRIMARY KEY);
			CREATE TABLE ordersX2 (id TINYINT PRIMARY KEY);
			CREATE VIEW orders_all AS SELECT '' AS id;
			INSERT INTO orders_0 VALUES (500);
			INSERT INTO orders_1 VALUES (100)`)
		create := []string{"create", "orders", "--table", "orders_*.id"}
		c.fails("the narrowest of orders_*.id is int", append(create, "--fallback", "snowflake53")...)
		c.fails("cannot hold snowflake IDs", append(create, "--kind", "snowflake")...)
		c.fails("cannot hold a sequence with no maximum", append(create, "--max-value", "none")...)
		c.fails("its columns reach 500", append(create, "--start", "500")...)
		c.ok(create...)
		c.fails("exists already", "create", "orders", "--table", "ordersX2.id", "--start", "120")
		require.Equal(t, []int64{501}, c.next("orders", 1))
		c.healthy()

		before := c.ok("list", "--json")
		for want, args := range map[string][]string{
			"snowflake IDs":              {"alter", "orders", "--fallback", "snowflake"},
			"2147483648:":                {"alter", "orders", "--max-value", "2147483648"},
			"a sequence with no maximum": {"alter", "orders", "--max-value", "none"},
			"-3000000000":                {"alter", "orders", "--min-value", "-3000000000"},
			"3000000000:":                {"sql", "ALTER SEQUENCE orders MAXVALUE 3000000000"},
			"502, the next":              {"alter", "orders", "--table", "ordersX2.id"},
		} {
			c.fails("cannot hold "+want, args...)
		}
		require.Equal(t, before, c.ok("list", "--json"))

		// Plain SQL can lift the bound, and the column's end counts all the same.
		db.Admin.MustExec("UPDATE id_alloc SET max_value = NULL")
		c.fails("cannot hold 3000000000, the next number", "advance", "orders", "--to", "3,000,000,000", "--yes")
		c.ok("advance", "orders", "--to", "1,900,000,000", "--yes")
		require.Contains(t, c.ok("list"), "88.4%")
		require.Contains(t, c.ok("show", "orders"), "88.4%, with 247483648 numbers left")
		c.finds(`warning sequences: "orders" has used 88%`)

		db.Admin.MustExec("ALTER TABLE orders_1 MODIFY id BIGINT")
		c.fails("have it read again with `idalloc alter orders --table 'orders_*.id'`", "alter", "orders", "--fallback", "snowflake")
		_, remedies := c.doctor()
		c.follow(remedies[slices.IndexFunc(remedies, func(remedy string) bool { return strings.HasPrefix(remedy, "run `idalloc alter orders --table") })])
		c.ok("alter", "orders", "--fallback", "snowflake", "--kind", "snowflake53")
		c.healthy()

		db.Admin.MustExec("DROP TABLE orders_0, orders_1")
		c.finds("warning remembered columns: \"orders\": cannot read orders_*.id")
		c.ok("alter", "orders", "--forget-columns")
		c.healthy()
		require.Empty(t, column[string](t, db, "SELECT biz_tag FROM id_column"))
	})
}

func TestAdvancePassesEveryColumnOnEveryServer(t *testing.T) {
	t.Parallel()
	s := newShardedShop(t, "INT", 100, 500, 300)
	s.ok("create", "orders")
	got := s.run("", s.with("advance", "orders", "--past", "orders_1.id", "--past", "orders_0.id", "--past", "orders_2.id", "--yes")...)
	require.Zero(t, got.code, got.stderr)
	require.Contains(t, got.stderr, "is int and cannot hold snowflake53 IDs")
	require.Equal(t, []int64{501}, s.next("orders", 1))
	require.Len(t, column[string](t, s.ids, "SELECT table_name FROM id_column"), 3)

	s.ok("create", "down", "--increment-by", "-1", "--start", "1000")
	s.ok(s.with("advance", "down", "--past", "orders_*.id", "--yes")...)
	require.Equal(t, []int64{99}, s.next("down", 1))
}

func TestDoctorReachesRememberedServersOnlyWithTheirPasswords(t *testing.T) {
	t.Parallel()
	server := rig.MariaDB(t)
	shard, _ := newDatabase(t, server, "CREATE TABLE orders_7 (id BIGINT PRIMARY KEY); CREATE TABLE audit (order_id INT)")
	shard.Admin.MustExec("CREATE USER shard_reader IDENTIFIED BY 'hunter2'; GRANT SELECT ON " + shard.Name + ".* TO shard_reader")
	t.Cleanup(func() { server.Admin.MustExec("DROP USER shard_reader") })
	passwordFile := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(passwordFile, []byte("hunter2\n"), 0o600))
	dsn := fmt.Sprintf("shard_reader@tcp(%s)/", server.Addr)
	reach := []string{"--table-dsn", dsn, "--table-password-file", passwordFile}

	db, c := newDatabase(t, rig.Shared(t), "DO 0")
	c.fails("neither orders_*.id nor the DSN of its server names a database", append([]string{"create", "orders", "--table", "orders_*.id"}, reach...)...)
	c.ok("create", "orders", "--table", "*.orders_*.id", "--table-dsn", as(t, shard, "shard_reader", "hunter2").dsn)
	require.Equal(t, []string{dsn}, column[string](t, db, "SELECT dsn FROM id_column"))

	shard.Admin.MustExec("INSERT INTO orders_7 VALUES (40)")
	c.finds("warning remembered columns: \"orders\": cannot read *.orders_*.id on tcp(" + server.Addr + ")")
	c.finds("no password is remembered")
	c.finds("ok column type: "+shard.Name+".audit.order_id", reach...)
	_, remedies := c.doctor(reach...)
	require.Contains(t, remedies, "run `idalloc advance orders --past '*.orders_*.id' --table-dsn '"+dsn+"' --discard`")
	c.ok(append([]string{"alter", "orders"}, reach...)...)
}

func TestAUserWithNoRightsOnIDColumn(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	db, admin := newDatabase(t, server, shop+"; CREATE TABLE users (id INT PRIMARY KEY)")
	admin.ok("create", "users", "--table", "users.id")
	db.Admin.MustExec(fmt.Sprintf(`CREATE USER operator IDENTIFIED BY 'secret'; GRANT LOCK TABLES ON %[1]s.* TO operator;
		GRANT ALL ON %[1]s.orders TO operator; GRANT SELECT ON %[1]s.users TO operator; GRANT ALL ON %[1]s.id_alloc TO operator;
		GRANT SELECT, UPDATE ON %[1]s.id_worker TO operator; GRANT SELECT, UPDATE ON %[1]s.id_server TO operator`, db.Name))
	t.Cleanup(func() { server.Admin.MustExec("DROP USER operator") })
	c := as(t, db, "operator", "secret")
	definition := definitionOf(t, db, "orders")
	c.fails("id_", "adopt", "orders", "--table", "orders.id")
	require.Equal(t, definition, definitionOf(t, db, "orders"))
	admin.adopt()
	c.fails("can repeat IDs that the AUTO_INCREMENT", "alter", "orders", "--max-value", "none")
	c.ok("advance", "orders", "--past", "users.id")
	c.finds("warning remembered columns: this user may not read id_column")
	c.ok("show", "users")
	c.fails("cannot hold snowflake IDs", "alter", "users", "--fallback", "snowflake")
	c.ok("drop", "users", "--yes")
}
