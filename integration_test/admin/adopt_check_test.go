package admin_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func loadSchema(t *testing.T, server *rig.Server, name string) (*rig.Database, cli) {
	t.Helper()
	schema, err := os.ReadFile("testdata/schemas/" + name + ".sql")
	require.NoError(t, err)
	return newDatabase(t, server, string(schema))
}

// says returns the stderr of a command that must exit with the code.
func (c cli) says(code int, args ...string) string {
	c.t.Helper()
	got := c.run("", args...)
	require.Equal(c.t, code, got.code, "%q: %s", args, got.stderr)
	return got.stderr
}

var finishAll = []string{"adopt", "--all", "--finish", "--yes", "--watch", "0"}

func TestPartitionsThatEnd(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := loadSchema(t, server, "last-partition")
		require.Contains(t, c.says(1, "adopt", "--all"), "in partitions that end at 2999999")
		db.Admin.MustExec("INSERT INTO clicks (url) VALUES ('/c')")
		require.Equal(t, []int64{3}, column[int64](t, db, "SELECT MAX(id) FROM clicks"))
		db.Admin.MustExec("ALTER TABLE clicks ADD PARTITION (PARTITION rest VALUES LESS THAN MAXVALUE)")
		c.ok("adopt", "--all")
		c.ok(finishAll...)
		db.Admin.MustExec("INSERT INTO clicks VALUES (?, '/d')", c.next("clicks", 1)[0])

		for i, partitions := range []struct {
			by  string
			end int64
		}{
			{"RANGE (id DIV 1000) (PARTITION a VALUES LESS THAN (5))", 4999},
			{"RANGE COLUMNS (id, n) (PARTITION a VALUES LESS THAN (5000, MAXVALUE))", 4999},
			{"LIST (id DIV 1000) (PARTITION a VALUES IN (0, 1), PARTITION b VALUES IN (2))", 2999},
			{"LIST (id % 2) (PARTITION a VALUES IN (0), PARTITION b VALUES IN (1))", math.MaxInt64},
			{"RANGE (n) (PARTITION a VALUES LESS THAN (5))", math.MaxInt64},
			{"HASH (id) PARTITIONS 2", math.MaxInt64},
		} {
			name := fmt.Sprint("p", i)
			db.Admin.MustExec("CREATE TABLE " + name + " (id BIGINT, n INT) PARTITION BY " + partitions.by)
			c.ok("create", name, "--table", name+".id")
			require.Equal(t, []int64{partitions.end}, column[int64](t, db, "SELECT COALESCE(max_value, column_max) FROM id_alloc WHERE biz_tag = '"+name+"'"), partitions.by)
		}
		c.fails("p0.id is bigint", "alter", "p0", "--fallback", "snowflake53")
		c.ok("create", "unbounded")
		c.finds("in partitions that end at 4999 and cannot hold", "unbounded", "--table", "p0.id")
	})
}

func TestANarrowColumnThatRefersByName(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		for _, s := range []struct{ schema, table, key, referrer string }{
			{"narrow-referrer", "queues", "id", "tickets.queue_id"},
			{"prefixed-name", "user_levels", "level_id", "badges.bdg_level_id"},
		} {
			db, c := loadSchema(t, server, s.schema)
			require.Contains(t, c.says(0, "adopt", "--all"), s.referrer+" (smallint")
			table, name, _ := strings.Cut(s.referrer, ".")
			db.Admin.MustExec(fmt.Sprintf("INSERT INTO %s VALUES (); INSERT INTO %s SELECT 1, MAX(%s) FROM %[1]s", s.table, table, s.key))
			c.ok(finishAll...)
			c.ok("fence", "--yes")
			db.Admin.MustExec(fmt.Sprintf("UPDATE %s SET %s = %d", table, name, c.next(s.table, 1)[0]))
			require.Equal(t, []int64{math.MaxUint16}, column[int64](t, db, "SELECT max_value FROM id_alloc"))
			c.finds("ok column type: " + s.referrer)
		}
	})
}

func TestEveryCommandFitsTheNarrowestReferringColumn(t *testing.T) {
	t.Parallel()
	db, c := newDatabase(t, rig.Shared(t), "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY); CREATE TABLE order_items (order_id INT)")
	const narrow = "but order_items.order_id (which seems to refer to it; if not, give --ignore-column) is int and cannot hold"
	c.fails(narrow, "adopt", "orders", "--table", "orders.id", "--fallback", "snowflake53")
	c.fails(narrow, "create", "orders", "--table", "orders.id", "--fallback", "snowflake53")

	// The second release saw no such column, and left the sequence with no maximum.
	c.ok("migrate")
	c.runRelease(rig.SecondRelease(t), "adopt", "orders", "--table", "orders.id")
	c.runRelease(rig.SecondRelease(t), "adopt", "orders", "--finish", "--yes", "--watch", "0")
	c.finds("danger column type: order_items.order_id is int", "orders", "--table", "orders.id")
	for _, change := range [][]string{{"--fallback", "snowflake"}, {"--kind", "snowflake53", "--fallback", "snowflake53"}, {"--max-value", "3000000000"}, {"--failover-gap", "1000000000"}} {
		c.fails(narrow, append([]string{"alter", "orders"}, change...)...)
	}
	c.follow(c.finds("warning remembered columns"))
	c.healthy()
	c.ok("fence", "--yes")
	db.Admin.MustExec("INSERT INTO order_items VALUES (?)", c.next("orders", 1)[0])

	c.fails("is not among the columns", "alter", "orders", "--ignore-column", "order_items.orderid")
	c.ok("alter", "orders", "--ignore-column", "order_*.order_id", "--max-value", "none", "--fallback", "snowflake")
	c.ok("alter", "orders", "--table", "orders.id")
	report, _ := c.doctor()
	require.NotContains(t, report, "order_items")
	c.fails(narrow, "alter", "orders", "--forget-columns", "--table", "orders.id")
}

func TestAdoptSetsAWrongGuessAside(t *testing.T) {
	t.Parallel()
	_, c := newDatabase(t, rig.Shared(t), shop+"; CREATE TABLE menu (sort_order_id TINYINT)")
	c.fails("menu.sort_order_id (which seems to refer to it", "adopt", "orders", "--table", "orders.id")
	require.Contains(t, c.says(1, append([]string{"adopt", "--all"}, atOnce...)...), "menu.sort_order_id")
	require.Contains(t, c.says(0, "adopt", "--all", "--ignore-column", "menu.sort_order_id"), "items.order_id (bigint, by foreign key)")
	require.EqualValues(t, 1_000_005_000, c.finish().MaxID)
	c.healthy()
}

func TestAnInvisibleKeyIsLeftAlone(t *testing.T) {
	t.Parallel()
	if strings.Contains(rig.Version(t, rig.Shared(t).Admin), "MariaDB") {
		rig.MissingExtra(t, "only MySQL generates invisible keys")
	}
	db, c := loadSchema(t, rig.Shared(t), "invisible-key")
	definition := definitionOf(t, db, "login_codes")
	require.Contains(t, c.says(0, "adopt", "--all"), `skipped "login_codes": login_codes.my_row_id is invisible`)
	for _, command := range []string{"adopt", "create"} {
		c.fails("a key that the server has added", command, "codes", "--table", "login_codes.my_row_id")
	}
	require.Equal(t, definition, definitionOf(t, db, "login_codes"))

	c.runRelease(rig.SecondRelease(t), "adopt", "--all")
	require.Contains(t, c.says(0, finishAll...), `skipped "login_codes"`)
	require.Equal(t, "finished", c.adoption("--status").Stage)
	db.Admin.MustExec("INSERT INTO login_codes VALUES ('b@example.com', '654321')")
}

func TestATriggerThatNeedsTheCounter(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := loadSchema(t, server, "trigger-writes")
		const needs = "closed_accounts.id is left to AUTO_INCREMENT by trigger keep_closed"
		require.Contains(t, c.says(1, append([]string{"adopt", "--all", "--dry-run"}, atOnce...)...), needs)
		require.Contains(t, c.says(0, "adopt", "--all"), needs)
		c.finds("warning AUTO_INCREMENT: trigger keep_closed")

		db.Admin.MustExec(fmt.Sprintf("CREATE USER blind IDENTIFIED BY 'secret'; GRANT SELECT, INSERT, UPDATE, DELETE, ALTER, LOCK TABLES ON %s.* TO blind", db.Name))
		t.Cleanup(func() { server.Admin.MustExec("DROP USER blind") })
		blind := as(t, db, "blind", "secret")
		blind.fails("grant it TRIGGER, EVENT ON", "adopt", "closed_accounts", "--finish", "--yes", "--watch", "0")
		db.Admin.MustExec("GRANT TRIGGER ON `" + strings.ReplaceAll(db.Name, "_", `\_`) + "`.* TO blind")
		db.Admin.MustExec("GRANT SELECT, INSERT, UPDATE, DELETE, ALTER, LOCK TABLES ON `" + strings.ReplaceAll(db.Name, "_", `\_`) + "`.* TO blind")
		blind.fails("grant it EVENT ON", "adopt", "accounts", "--finish", "--yes", "--watch", "0")
		db.Admin.MustExec("GRANT EVENT ON `" + strings.ReplaceAll(db.Name, "_", `\_`) + "`.* TO blind")

		lines := strings.Split(strings.TrimSpace(blind.says(1, finishAll...)), "\n")
		require.Contains(t, lines[len(lines)-1], `skipped "closed_accounts": `+needs)
		db.Admin.MustExec("DELETE FROM accounts")
		require.Regexp(t, `accounts.id +finished(.|\n)*closed_accounts.id +side by side`, c.ok("adopt", "--status", "--watch", "0"))

		db.Admin.MustExec("DROP TRIGGER keep_closed; CREATE TRIGGER keep_closed AFTER DELETE ON accounts FOR EACH ROW INSERT INTO closed_accounts VALUES (OLD.id, OLD.id)")
		c.ok(finishAll...)
		c.healthy()
		db.Admin.MustExec("CREATE PROCEDURE reopen() INSERT INTO accounts VALUES ()")
		c.finds("danger AUTO_INCREMENT: procedure reopen gives no ID for accounts.id")
	})
}

func TestAQuoteInATextHidesNoInsert(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		const insert = "INSERT INTO audit SELECT NULL id, 'gone'; END;"
		_, c := newDatabase(t, server, `
			CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY, what TEXT); CREATE TABLE accounts (n INT);
			CREATE TRIGGER doubled BEFORE DELETE ON accounts FOR EACH ROW BEGIN
			  IF OLD.n = 1 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'can''t delete'; END IF; `+insert+`
			CREATE PROCEDURE backslash() BEGIN SET @a = 'can\'t'; `+insert+`
			CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO BEGIN SET @a = 'c:\\'; `+insert+`
			CREATE PROCEDURE harmless() SET @a = 'a''; INSERT INTO audit (what) VALUES (1); '' ';
			SET @mode = @@sql_mode, sql_mode = 'NO_BACKSLASH_ESCAPES';
			CREATE PROCEDURE literal() BEGIN SET @a = 'c:\'; `+insert+`
			SET sql_mode = @mode`)
		c.fails("by trigger doubled and procedure backslash and procedure literal and event nightly, which",
			append([]string{"adopt", "audit", "--table", "audit.id"}, atOnce...)...)
	})
}

func TestAdoptAllLeavesMigrationAndIgnoredTablesAlone(t *testing.T) {
	t.Parallel()
	db, c := newDatabase(t, rig.Shared(t), `CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY); CREATE TABLE goose_db_version LIKE users;
		CREATE TABLE migrations LIKE users; CREATE TABLE queue_jobs LIKE users; CREATE TABLE logs LIKE users`)
	counting := func() (tables []string) {
		for _, table := range []string{"users", "goose_db_version", "migrations", "queue_jobs", "logs"} {
			if _, err := db.Admin.Exec("INSERT INTO " + table + " VALUES ()"); err == nil {
				tables = append(tables, table)
			}
		}
		return tables
	}
	require.Contains(t, c.says(2, "adopt", "logs", "--ignore-table", "logs"), "goes with --all")
	c.fails(`"queue" matches no table`, append([]string{"adopt", "--all", "--ignore-table", "queue"}, atOnce...)...)
	c.ok("adopt", "migrations", "--table", "migrations.id")
	c.ok("adopt", "logs", "--table", "logs.id")
	for _, command := range [][]string{append([]string{"adopt", "--all"}, atOnce...), finishAll} {
		said := c.says(0, slices.Concat(command, []string{"--ignore-table", "Queue_*,logs"})...)
		require.Contains(t, said, `skipped "migrations": migrations.id seems to be filled by a migration tool`)
		require.Contains(t, said, `skipped "logs": --ignore-table`)
		require.Equal(t, []string{"goose_db_version", "migrations", "queue_jobs", "logs"}, counting())
	}
	require.Contains(t, c.says(0, "adopt", "--all", "--dry-run"), "run `idalloc adopt goose_db_version --table goose_db_version.id`")

	c.ok("adopt", "migrations", "--finish", "--yes", "--watch", "0")
	require.NotContains(t, counting(), "migrations")
	c.ok("adopt", "--all", "--undo", "--yes")
	require.Len(t, counting(), 5)
}

func TestAdoptGoesOnPastADroppedSequence(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, atOnce} {
		_, c := newDatabase(t, rig.Shared(t), shop+"; CREATE TABLE small (id SMALLINT AUTO_INCREMENT PRIMARY KEY)")
		c.ok("create", "orders", "--start", "70000")
		last := c.next("orders", 1)[0]
		c.ok("drop", "orders", "--yes")
		c.fails("`idalloc drop orders --forget`", append([]string{"adopt", "orders", "--table", "small.id"}, flags...)...)
		require.Contains(t, c.says(0, append([]string{"adopt", "orders", "--table", "orders.id"}, flags...)...), "past the numbers of the dropped sequence")
		require.Greater(t, c.next("orders", 1)[0], last)
		c.healthy()

		// The way back ends with a drop, and leaves a row that has no numbers.
		c.finish()
		c.adoption("--at-once", "--undo", "--yes")
		reserved := c.show("orders").MaxID
		c.ok("drop", "orders", "--yes")
		require.Equal(t, reserved, c.adopt(flags...).MaxID)
	}
}

func TestAdoptAllGivesEachWarningOnce(t *testing.T) {
	t.Parallel()
	db, c := newDatabase(t, rig.Shared(t), "CREATE TABLE a_legacy (id INT AUTO_INCREMENT PRIMARY KEY) ENGINE = MyISAM")
	for _, table := range []string{"b", "c", "d"} {
		db.Admin.MustExec(fmt.Sprintf("CREATE TABLE %s (id BIGINT AUTO_INCREMENT PRIMARY KEY, parent_id BIGINT)", table))
	}
	said := c.says(1, "adopt", "--all")
	require.Regexp(t, `\nskipped "a_legacy": [^\n]*\n$`, said)
	said += c.says(0, append(finishAll, "--fallback", "snowflake53")...)
	for _, warning := range []string{"The room is", "given up for good", "--ignore-column", "no safe rolling way back", "then fails"} {
		require.Equal(t, 1, strings.Count(said, warning), "%q in %s", warning, said)
	}
}

func TestAlterKindSaysWhenRowsAreAboveTheIDsToCome(t *testing.T) {
	t.Parallel()
	db, c := newDatabase(t, rig.Shared(t), "CREATE TABLE orders (id BIGINT PRIMARY KEY); INSERT INTO orders VALUES (7)")
	c.ok("create", "orders", "--table", "orders.id")
	require.NotContains(t, c.says(0, "alter", "orders", "--kind", "snowflake"), "already holds")
	id := c.next("orders", 1)[0]
	db.Admin.MustExec("INSERT INTO orders VALUES (?)", id)
	c.healthy()
	for kind, finding := range map[string]string{"snowflake53": fmt.Sprint(id, ", above every snowflake53 ID"), "segments": "1 fallback ID"} {
		require.Contains(t, c.says(0, "alter", "orders", "--kind", kind), fmt.Sprintf("orders.id already holds %d, which is above", id))
		c.finds("warning rows: orders.id has " + finding)
	}
}
