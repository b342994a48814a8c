package admin_test

import (
	"database/sql"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/migrations"
)

const leafTable = `
	CREATE TABLE leaf_alloc (
	  biz_tag VARCHAR(128) NOT NULL DEFAULT '' PRIMARY KEY, max_id BIGINT NOT NULL DEFAULT 1, step INT NOT NULL,
	  description VARCHAR(256), update_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP
	) DEFAULT CHARSET = utf8mb3;
	INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('orders', 2001, 10), ('unused', 1, 2000);`

// reserveAsLeaf runs Leaf's transaction.
func reserveAsLeaf(db *sqlx.DB, drawn *collected) error {
	tx, err := db.Beginx()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.Exec("UPDATE leaf_alloc SET max_id = max_id + step WHERE biz_tag = 'orders'"); err != nil {
		return err
	}
	var maxID, step int64
	if err := tx.QueryRow("SELECT max_id, step FROM leaf_alloc WHERE biz_tag = 'orders'").Scan(&maxID, &step); err != nil {
		return err
	}
	err = tx.Commit()
	for id := maxID - step; id < maxID && err == nil; id++ {
		err = drawn.add(id, nil)
	}
	return err
}

type leafReport struct {
	Statements, Notes []string
	Tags              []struct {
		Lowest   int64 `json:"after_fence_min,string"`
		Highest  int64 `json:"after_fence_max,string"`
		Outgrows string
	}
}

func (c cli) leafReport(flags ...string) leafReport {
	c.t.Helper()
	return decode[leafReport](c.t, c.ok(append([]string{"migrate", "--from-leaf", "--json"}, flags...)...))
}

func (c cli) fromLeaf(flags ...string) []string {
	c.t.Helper()
	return c.leafReport(flags...).Statements
}

// shapeOf returns id_alloc's columns and constraints, in no particular order, and the names of the tables.
func shapeOf(t *testing.T, db *rig.Database) []string {
	// MySQL spells that number differently once a table has been altered.
	plain := strings.NewReplacer(",\n", "\n", "-(9223372036854775808)", "-9223372036854775808")
	lines := strings.Split(plain.Replace(definitionOf(t, db, "id_alloc")), "\n")
	return slices.Sorted(slices.Values(append(lines, column[string](t, db, "SHOW TABLES LIKE 'id%'")...)))
}

func TestLeafKeepsReservingThroughTheSwitch(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, leafTable)
		var drawn collected
		leaf := startWriters(t, 4, func() error { return reserveAsLeaf(db.Admin, &drawn) })
		require.NotEmpty(t, c.fromLeaf())
		require.Equal(t, "none", c.show("orders").EffectiveFallback)

		c.ok("alter", "orders", "--max-step", "10")
		orders := c.sequence("orders")
		ours := startWriters(t, 2, func() error { return drawn.add(orders.Next(t.Context())) })
		require.Empty(t, c.fromLeaf())
		c.ok("doctor")
		for range 5 {
			ours.await()
			leaf.await()
		}
		leaf.stop()
		ours.stop()
		requireDistinct(t, drawn.ids)
		require.EqualValues(t, 2001, slices.Min(drawn.ids))

		db.Admin.MustExec("INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('later', 50, 10); DROP VIEW leaf_alloc")
		require.Equal(t, []int64{50}, c.next("later", 1))
		fresh, onFresh := newDatabase(t, server, "DO 0")
		onFresh.ok("migrate")
		require.Equal(t, shapeOf(t, fresh), shapeOf(t, db))
	})
}

func TestALeafSwitchThatStoppedAnywhereCanBeFinished(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		const forked = leafTable + "ALTER TABLE leaf_alloc ADD owner VARCHAR(20) DEFAULT 'billing', ADD kind CHAR(4) DEFAULT 'gold'"
		whole, c := newDatabase(t, server, forked)
		plan := c.fromLeaf("--dry-run", "--fallback", "snowflake")
		require.Equal(t, []string{"leaf_alloc"}, column[string](t, whole, "SHOW TABLES"))
		require.NotContains(t, strings.Join(plan, ";"), "/*", "a client may strip comments")
		require.Equal(t, plan, c.fromLeaf("--fallback", "snowflake"))
		for done := 1; done < len(plan); done++ {
			t.Run(fmt.Sprint(done), func(t *testing.T) {
				db, c := newDatabase(t, server, forked)
				c.ok("migrate")
				db.Admin.MustExec(strings.Join(plan[:done], ";"))
				require.NoError(t, reserveAsLeaf(db.Admin, new(collected)))
				c.fromLeaf("--fallback", "snowflake")
				require.Equal(t, shapeOf(t, whole), shapeOf(t, db))
				require.Equal(t, []string{"billinggold", "billinggold"}, column[string](t, db, "SELECT CONCAT(owner, kind) FROM leaf_alloc"))
				require.EqualValues(t, 2011, c.show("orders").MaxID)
				require.Equal(t, "snowflake", c.show("orders").EffectiveFallback)
			})
		}
	})
}

func TestALeafTableThatDoesNotFitIsLeftAlone(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		for want, spoil := range map[string]string{
			"step is 0":            "UPDATE leaf_alloc SET step = 0",
			"give it a default":    "ALTER TABLE leaf_alloc ADD owner INT NOT NULL",
			"biz_tag is not a key": "ALTER TABLE leaf_alloc DROP PRIMARY KEY",
			"has a NULL":           "ALTER TABLE leaf_alloc MODIFY step INT; UPDATE leaf_alloc SET step = NULL",
			"64-bit integers":      "ALTER TABLE leaf_alloc MODIFY max_id BIGINT UNSIGNED; UPDATE leaf_alloc SET max_id = ~0",
			"128":                  "ALTER TABLE leaf_alloc MODIFY biz_tag VARCHAR(200); INSERT INTO leaf_alloc (biz_tag, step) VALUES (REPEAT('x', 129), 1)",
			"counts by it":         "ALTER TABLE leaf_alloc ADD max_value BIGINT",
			"the trigger audit":    "CREATE TRIGGER audit AFTER UPDATE ON leaf_alloc FOR EACH ROW SET @seen = 1",
			"foreign key by_tag":   "CREATE TABLE owners (tag VARCHAR(128), CONSTRAINT by_tag FOREIGN KEY (tag) REFERENCES leaf_alloc (biz_tag)) CHARSET = utf8mb3",
			"name id_alloc_unused": "CREATE TABLE id_alloc_unused (n INT)",
			"the trigger stamp": "ALTER TABLE leaf_alloc MODIFY update_time BIGINT;" +
				"CREATE TRIGGER stamp BEFORE INSERT ON leaf_alloc FOR EACH ROW SET NEW.update_time = UNIX_TIMESTAMP() * 1000",
			"constraint recent forbids": "ALTER TABLE leaf_alloc MODIFY update_time BIGINT, ADD CONSTRAINT recent CHECK (update_time >= 0)",
			"the unique key code":       "DELETE FROM leaf_alloc; ALTER TABLE leaf_alloc ADD code VARCHAR(10) NOT NULL DEFAULT '' UNIQUE",
			"a table id_worker":         "CREATE TABLE id_worker (id INT, host TEXT)",
			// Only the rehearsal finds this one.
			"On a copy the server said": "ALTER TABLE leaf_alloc ADD kind INT, ADD leaf_alloc_kind INT",
			"would be one name": "ALTER TABLE leaf_alloc MODIFY biz_tag VARCHAR(128) COLLATE utf8mb4_bin NOT NULL;" +
				"INSERT INTO leaf_alloc (biz_tag, step) VALUES ('ORDERS', 1)",
		} {
			db, c := newDatabase(t, server, leafTable+spoil)
			before, tables := definitionOf(t, db, "leaf_alloc"), column[string](t, db, "SHOW TABLES")
			c.fails(want, "migrate", "--from-leaf", "--dry-run")
			c.fails(want, "migrate", "--from-leaf")
			require.Equal(t, before, definitionOf(t, db, "leaf_alloc"))
			require.Equal(t, tables, column[string](t, db, "SHOW TABLES"))
		}
		db, ranged := newDatabase(t, server, leafTable)
		ranged.ok("migrate")
		db.Admin.MustExec("ALTER TABLE id_alloc ADD CONSTRAINT own_range CHECK (max_id < 5000)")
		ranged.fails(`"own_range", which would be lost`, "migrate", "--from-leaf")

		_, c := newDatabase(t, server, leafTable)
		c.ok("create", "early")
		c.fails("has sequences already", "migrate", "--from-leaf")
		require.Contains(t, c.ok("doctor"), "leaf_alloc is a table of its own")
	})
}

// rowsOf returns all that a query finds, as text.
func rowsOf(t *testing.T, db *sqlx.DB, query string) (all []string) {
	rows, err := db.Queryx(query)
	require.NoError(t, err)
	defer rows.Close()
	names, err := rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		values, err := rows.SliceScan()
		require.NoError(t, err)
		row := strings.ToLower(fmt.Sprint(names))
		for _, value := range values {
			var text sql.NullString
			require.NoError(t, text.Scan(value))
			row += fmt.Sprint(text)
		}
		all = append(all, row)
	}
	require.NoError(t, rows.Err())
	return all
}

func TestForksOfLeafSeeTheirTableAsItWas(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		for name, fork := range map[string]struct{ columns, values, write string }{
			"milliseconds": {
				"biz_tag VARCHAR(64) PRIMARY KEY, max_id INT UNSIGNED NOT NULL, step SMALLINT NOT NULL, update_time BIGINT NOT NULL)",
				"'orders', 2001, 10, 1700000000123", "update_time = 1800000000456",
			},
			"own `key`": {
				"id INT AUTO_INCREMENT PRIMARY KEY, BIZ_TAG VARCHAR(190) NOT NULL UNIQUE, max_id DECIMAL(20), step BIGINT, Description TEXT NOT NULL, " +
					"update_time DATETIME(3), twice BIGINT AS (step * 2)) CHARSET = latin1",
				"7, 'orders', 2001, 10, REPEAT('é', 300), NULL, DEFAULT", "description = REPEAT('x', 999), update_time = '1960-01-01'",
			},
			"namesakes": {
				"biz_tag CHAR(20) PRIMARY KEY, kind INT NOT NULL, max_id BIGINT, step INT, max_step INT DEFAULT 5, fallback CHAR(2), description VARCHAR(20) NOT NULL) ENGINE = MyISAM",
				"'orders', 3, 2001, 10, 77, 'no', 'short'", "kind = 4, fallback = 'ja'",
			},
		} {
			t.Run(name, func(t *testing.T) {
				table := admindb.Quote(name)
				db, c := newDatabase(t, server, fmt.Sprintf("CREATE TABLE %s (%s; INSERT INTO %[1]s VALUES (%[3]s)", table, fork.columns, fork.values))
				before := rowsOf(t, db.Admin, "SELECT * FROM "+table)
				c.fails("--leaf-table", "migrate", "--from-leaf")
				report := c.leafReport("--leaf-table", name)
				require.Contains(t, report.Notes[0], "is kept as leaf_alloc_")
				require.NotContains(t, strings.Join(report.Notes, ""), "could not be tried")
				require.Equal(t, before, rowsOf(t, db.Admin, "SELECT * FROM "+table))

				db.Admin.MustExec("UPDATE " + table + " SET max_id = max_id + step, " + fork.write)
				require.Equal(t, []int64{2011}, c.next("orders", 1))
				c.ok("create", "later")
				c.ok("doctor")
				require.Empty(t, c.fromLeaf("--leaf-table", name))
			})
		}
	})
}

func TestALeafRowWithAZeroDateCanBeShown(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, leafTable+"UPDATE leaf_alloc SET update_time = '2020-01-02 03:04:05'; "+
			"UPDATE IGNORE leaf_alloc SET update_time = 0 WHERE biz_tag = 'unused'")
		c.fromLeaf()
		c.ok("show", "unused")
		require.Equal(t, []string{"orders"}, column[string](t, db, "SELECT biz_tag FROM leaf_alloc WHERE update_time < '2021-01-01'"))
	})
}

func TestMigratingAForkThatTheFirstReleaseConvertedKeepsItsKind(t *testing.T) {
	first, err := migrations.FS.ReadFile("mysql/00001_tables.sql")
	require.NoError(t, err)
	onServers(t, func(t *testing.T, server *rig.Server) {
		for _, command := range [][]string{{"migrate"}, {"migrate", "--from-leaf"}} {
			db, c := newDatabase(t, server, string(first)+`
				ALTER TABLE id_alloc ADD Kind VARCHAR(9) DEFAULT 'snowflake', ADD owner INT DEFAULT 7;
				CREATE VIEW leaf_alloc AS SELECT biz_tag, max_id, step, description, update_time, kind, owner FROM id_alloc;
				INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('orders', 2001, 10)`)
			c.fails("idalloc migrate", "next", "orders")

			leaf := startWriters(t, 2, func() error { return reserveAsLeaf(db.Admin, new(collected)) })
			c.ok(command...)
			leaf.await()
			leaf.stop()
			require.Less(t, c.next("orders", 1)[0], int64(1<<52), "the fork's kind was taken for idalloc's")
			require.Equal(t, []string{"snowflake7"}, column[string](t, db, "SELECT CONCAT(kind, owner) FROM leaf_alloc"))
			require.Equal(t, []string{"segments"}, column[string](t, db, "SELECT kind FROM id_alloc"))

			db.Admin.MustExec("ALTER TABLE id_alloc DROP CONSTRAINT `set kind to segments, or give the sequence a fallback in force`")
			require.Contains(t, c.run("", "doctor").stdout, "set kind to segments")
		}
	})
}

func TestASwitchThatTheFirstReleaseLeftHalfwayCanBeFinished(t *testing.T) {
	rig.Slow(t)
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, leafTable+"ALTER TABLE leaf_alloc DROP update_time, ADD kind INT DEFAULT 3; "+
			"ALTER TABLE leaf_alloc ADD update_time BIGINT NOT NULL DEFAULT 1700000000123")
		require.Error(t, exec.CommandContext(t.Context(), rig.FirstRelease(t), "migrate", "--from-leaf", "--dsn", db.DSN).Run())
		require.Contains(t, definitionOf(t, db, "leaf_alloc"), "had_fallback")

		c.fromLeaf()
		require.Equal(t, []string{"3 1700000000123"}, column[string](t, db, "SELECT DISTINCT CONCAT(kind, ' ', update_time) FROM leaf_alloc"))
		drawn, err := exec.CommandContext(t.Context(), rig.FirstRelease(t), "next", "orders", "--dsn", db.DSN).Output()
		require.NoError(t, err)
		require.Equal(t, []int64{2001, 2002}, append(numbers(t, string(drawn)), c.next("orders", 1)...))
	})
}

func TestTheSwitchSaysWhatAFenceWouldDo(t *testing.T) {
	t.Parallel()
	_, c := newDatabase(t, rig.Shared(t), leafTable+"UPDATE leaf_alloc SET max_id = 600000000 WHERE biz_tag = 'orders'")
	require.Regexp(t, `orders +600000000 +1600000000 +2600000000 +INT\n`, c.run("", "migrate", "--from-leaf", "--dry-run").stderr)
	require.Contains(t, c.run("", "migrate", "--from-leaf").stderr, "idalloc alter TAG --max-value 2147483647")

	c.ok("alter", "orders", "--max-value", "2147483647")
	tags := c.leafReport().Tags
	require.Empty(t, tags[0].Outgrows)
	require.LessOrEqual(t, tags[0].Highest, int64(600_000_000+(math.MaxInt32-600_000_000)/50))
	c.ok("fence", "--yes")
	for i, name := range []string{"orders", "unused"} {
		after := c.show(name).MaxID
		require.True(t, tags[i].Lowest <= after && after <= tags[i].Highest, "%s went to %d, not %v", name, after, tags[i])
	}
}

func TestAForeignTableNamedIDAllocIsRefused(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, leafTable+"RENAME TABLE leaf_alloc TO id_alloc")
		c.fails("RENAME TABLE id_alloc TO leaf_alloc", "create", "s")
		c.fails("RENAME TABLE id_alloc TO leaf_alloc", "migrate")
		db.Admin.MustExec("RENAME TABLE id_alloc TO leaf_alloc")
		c.fromLeaf()
		require.Equal(t, []int64{2001}, c.next("orders", 1))
	})
}
