package admin_test

import (
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

const shop = `
	CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, writer VARCHAR(10) NOT NULL) AUTO_INCREMENT = 5000;
	CREATE TABLE items (order_id BIGINT, FOREIGN KEY (order_id) REFERENCES orders (id))`

type adoption struct {
	Name          string   `json:"biz_tag"`
	Stage         string   `json:"stage"`
	OldWriters    string   `json:"old_writers"`
	Writing       bool     `json:"old_writers_write"`
	Statements    []string `json:"statements"`
	Action        string   `json:"action"`
	MaxID         int64    `json:"max_id,string"`
	MaxValue      int64    `json:"max_value,string"`
	Fallback      string   `json:"fallback"`
	AutoIncrement int64    `json:"auto_increment,string"`
	Steps         []string `json:"steps"`
	WayBack       string   `json:"way_back"`
}

func (c cli) adopt(flags ...string) adoption {
	c.t.Helper()
	return c.adoption(append([]string{"--table", "orders.id"}, flags...)...)
}

// adoption runs adopt on the sequence orders.
func (c cli) adoption(flags ...string) adoption {
	c.t.Helper()
	return decode[adoption](c.t, c.ok(append([]string{"adopt", "orders", "--json"}, flags...)...))
}

func (c cli) finish(flags ...string) adoption {
	c.t.Helper()
	return c.adoption(append([]string{"--finish", "--yes", "--watch", "0"}, flags...)...)
}

var printedCommand = regexp.MustCompile("idalloc ((?:migrate|\\w+ )[^`&]*)")

// follow runs the commands that a printed step gives.
func (c cli) follow(step string) {
	c.t.Helper()
	commands := printedCommand.FindAllStringSubmatch(step, -1)
	require.NotEmpty(c.t, commands, step)
	for _, command := range commands {
		c.ok(strings.Fields(strings.ReplaceAll(command[1], "'", ""))...)
	}
}

// The primary key fails any writer that gets an ID twice.
func TestAdoptWithBothKindsOfWriter(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, shop+"; ALTER TABLE orders COMMENT 'AUTO_INCREMENT=7'")
		insertOld := func() error {
			_, err := db.Admin.Exec("INSERT INTO orders (writer) VALUES ('old'), ('old')")
			return err
		}
		old := startWriters(t, 3, insertOld)
		adopted := c.adopt()
		require.Equal(t, "none", adopted.Fallback)

		orders := c.sequence("orders")
		modern := startWriters(t, 3, func() error {
			id, err := orders.Next(t.Context())
			if err == nil {
				_, err = db.Admin.Exec("INSERT INTO orders VALUES (?, 'new')", id)
			}
			return err
		})
		old.await()
		again := c.adopt()
		require.Equal(t, "keep", again.Action)
		require.Equal(t, adopted.MaxValue, again.MaxValue)
		require.Greater(t, again.AutoIncrement, adopted.AutoIncrement)
		c.healthy()
		c.fails("can repeat IDs that the AUTO_INCREMENT of orders.id gave out", "alter", "orders", "--max-value", "none")

		// On a slow machine the writers may miss a short watch.
		for c.adoption("--status", "--watch", "100ms").OldWriters != "writing" {
			old.await()
		}
		for !strings.Contains(c.run("", "adopt", "orders", "--finish", "--watch", "100ms").stderr, "orders.id: an old writer still leaves the ID") {
			old.await()
		}
		old.stop()
		require.NoError(t, insertOld())
		require.Contains(t, c.adoption("--status", "--watch", "0").OldWriters, "but some since")
		quiet := c.adoption("--status", "--watch", "0")
		require.Contains(t, quiet.OldWriters, "none since")
		require.False(t, quiet.Writing)

		c.fails("give --yes", "adopt", "orders", "--finish", "--watch", "0")
		finished := c.finish()
		require.Equal(t, "finished", finished.Stage)
		require.Equal(t, quiet.AutoIncrement, finished.MaxID)
		require.Error(t, insertOld(), "a forgotten writer")
		require.NoError(t, orders.Fill(t.Context(), make([]int64, 100_000))) // two segments at most were buffered
		modern.await()
		require.Equal(t, "keep", c.finish().Action)
		require.Equal(t, "keep", c.adopt().Action)
		c.follow(finished.Steps[0])
		require.Equal(t, "snowflake53", c.show("orders").EffectiveFallback)
		modern.await()
		modern.stop()

		require.Equal(t, []string{"old", "new", "old", "new"}, column[string](t, db, `
			SELECT writer FROM (SELECT id, writer, LAG(writer) OVER (ORDER BY id) AS previous FROM orders) AS runs
			WHERE NOT writer <=> previous ORDER BY id`))
		require.Equal(t, []int64{100_000_000}, column[int64](t, db, "SELECT max_step FROM id_alloc"))
	})
}

func TestFinishAndUndoChangeOnlyAutoIncrement(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, `
			CREATE TABLE orders (id INT(9) UNSIGNED ZEROFILL AUTO_INCREMENT COMMENT 'it''s NOT NULL AUTO_INCREMENT,\n  yes' PRIMARY KEY);
			CREATE TABLE items (order_id INT(9) UNSIGNED ZEROFILL, FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
			INSERT INTO orders VALUES (1), (2), (3);
			UPDATE orders SET id = 0 WHERE id = 1;
			INSERT INTO items VALUES (0), (2)`)
		counter := regexp.MustCompile(` AUTO_INCREMENT=\d+`)
		definitions := func() string {
			return counter.ReplaceAllString(definitionOf(t, db, "orders")+definitionOf(t, db, "items"), "")
		}
		before := definitions()
		adopted := c.adopt()
		require.EqualValues(t, 10_000_003, adopted.MaxValue)
		db.Admin.MustExec("INSERT INTO orders VALUES (); DELETE FROM orders WHERE id > 3")

		planned := c.adoption("--finish", "--dry-run", "--watch", "0")
		require.Equal(t, before, definitions())
		require.Len(t, planned.Statements, 1)
		finished := c.finish()
		require.Contains(t, []string{before, strings.Replace(before, " AUTO_INCREMENT", "", 1)}, definitions(), "as on MySQL, or as on MariaDB")
		require.Equal(t, []int64{10_000_005, math.MaxUint32}, []int64{finished.MaxID, finished.MaxValue}, "a deleted row had an ID too")
		require.Equal(t, finished.MaxID, planned.MaxID)
		c.healthy()

		c.fails("give --yes", "adopt", "orders", "--undo")
		planned = c.adoption("--undo", "--dry-run")
		require.Equal(t, "finished", c.adoption("--status").Stage)
		undone := c.adoption("--undo", "--yes")
		require.Equal(t, before, definitions())
		require.Equal(t, "side by side", undone.Stage)
		require.Equal(t, planned.AutoIncrement, undone.AutoIncrement)
		require.Equal(t, []int64{0, 2, 3}, column[int64](t, db, "SELECT id FROM orders ORDER BY id"))
		require.Len(t, column[int64](t, db, "SELECT order_id FROM items"), 2)
		c.healthy()
		require.Equal(t, undone.AutoIncrement, c.finish().MaxID)
	})
}

// An online schema change tool takes the counter away, and the rows that it gave the last IDs to may be gone.
func TestFinishAfterAutoIncrementWasRemovedByHand(t *testing.T) {
	t.Parallel()
	db, c := newDatabase(t, rig.Shared(t), shop)
	c.adopt()
	db.Admin.MustExec("INSERT INTO orders (writer) VALUES ('old'); DELETE FROM orders")
	seen := c.adoption("--status", "--watch", "0")
	db.Admin.MustExec("SET foreign_key_checks = 0; ALTER TABLE orders MODIFY id BIGINT NOT NULL; SET foreign_key_checks = 1")
	require.Equal(t, "partly finished", c.adoption("--status").Stage)
	require.Equal(t, seen.AutoIncrement, c.finish().MaxID)
}

func TestAdoptAll(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, shop+`;
			CREATE TABLE users (uid INT AUTO_INCREMENT PRIMARY KEY);
			CREATE TABLE legacy (id INT AUTO_INCREMENT PRIMARY KEY) ENGINE = MyISAM;
			CREATE VIEW recent AS SELECT * FROM orders`)
		all := func(code int, flags ...string) map[string]string {
			t.Helper()
			got := c.run("", append([]string{"adopt", "--json", "--watch", "0"}, flags...)...)
			require.Equal(t, code, got.code, got.stderr)
			outcomes := map[string]string{}
			for _, a := range decode[[]adoption](t, got.stdout) {
				outcomes[a.Name] = a.Action + " " + a.Stage
			}
			return outcomes
		}
		tables := column[string](t, db, "SHOW TABLES")
		want := map[string]string{"legacy": "skip ", "orders": "create side by side", "users": "create side by side"}
		require.Equal(t, want, all(1, "--all", "--dry-run"))
		require.Equal(t, tables, column[string](t, db, "SHOW TABLES"))
		require.Equal(t, want, all(1, "--all"))

		db.Admin.MustExec("ALTER TABLE legacy ENGINE = InnoDB")
		require.Equal(t, map[string]string{"legacy": "keep not adopted", "orders": "keep side by side", "users": "keep side by side"}, all(0, "--status"))
		c.ok("adopt", "old", "--table", "legacy.id")
		c.fails(`is adopted by "old" already`, "adopt", "again", "--table", "legacy.id")
		every := func(outcome string) map[string]string {
			return map[string]string{"old": outcome, "orders": outcome, "users": outcome}
		}
		require.Equal(t, every("keep side by side"), all(0, "--all"))
		require.Equal(t, every("advance finished"), all(0, "--all", "--finish", "--yes"))
		require.Regexp(t, `users +users.uid +finished +10000001 to 2147483647 +0.4% +none`, c.ok("adopt", "--status"))
		require.Equal(t, every("advance side by side"), all(0, "--all", "--undo", "--yes"))
	})
}

// The first release records an adoption only in the description, and so does the second on the first's tables.
func TestMigrateConvertsAdoptionsInDescriptions(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		for _, printed := range []bool{false, true} {
			other, _ := newDatabase(t, server, "CREATE TABLE `odd.name` (id SMALLINT UNSIGNED AUTO_INCREMENT PRIMARY KEY)")
			db, c := newDatabase(t, server, shop+"; CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY); CREATE TABLE gone LIKE users")
			first := func(args ...string) { c.runRelease(rig.FirstRelease(t), args...) }
			first("adopt", "users", "--table", "users.id")
			first("adopt", "odd", "--table", other.Name+".`odd.name`.id")
			first("adopt", "gone", "--table", "gone.id")
			first("create", "plain", "--description", "adopted from the old system")
			c.runRelease(rig.SecondRelease(t), "adopt", "orders", "--table", "orders.id")
			db.Admin.MustExec("INSERT INTO orders (writer) VALUES ('old'); DROP TABLE gone")
			first("alter", "orders", "--max-value", "none", "--yes")
			c.fails("idalloc migrate", "adopt", "users", "--status")

			migrate := func() {
				if printed {
					db.Admin.MustExec(c.ok("migrate", "--print"))
				} else {
					c.ok("migrate")
				}
			}
			migrate()
			require.Equal(t, []string{"gone 9223372036854775807", "odd 65535", "orders 9223372036854775807", "users 2147483647"},
				column[string](t, db, "SELECT CONCAT(biz_tag, ' ', column_max) FROM id_alloc WHERE column_max IS NOT NULL ORDER BY 1"))
			c.fails("users.id is int", "alter", "users", "--fallback", "snowflake")
			c.fails("can repeat IDs that the AUTO_INCREMENT of users.id gave out", "alter", "users", "--max-value", "2000000000")
			c.finds(`warning remembered columns: "gone": cannot read gone.id`)
			c.ok("alter", "gone", "--forget-columns", "--yes")
			migrate()
			require.Regexp(t, `odd .* side by side(.|\n)*orders .* overlapping(.|\n)*users .* side by side`, c.ok("adopt", "--status", "--watch", "0"))
			c.ok("adopt", "--all", "--finish", "--yes", "--watch", "0")
			require.Equal(t, []int64{1_000_000_001}, c.next("users", 1))
			require.Equal(t, []int64{1_000_005_001}, c.next("orders", 1))

			// The first release drops a sequence without its rows in id_column and id_adoption.
			first("drop", "users", "--yes")
			c.ok("create", "users")
			c.ok("alter", "users", "--fallback", "snowflake53")
		}
	})
}

func TestAdoptGivesMoreRoomOnceItIsUsedUp(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, shop)
		c.adopt("--room", "3")
		require.Equal(t, []int64{5000, 5001, 5002}, c.next("orders", 3))
		db.Admin.MustExec("INSERT INTO orders (writer) VALUES ('old')")
		again := c.adopt("--room", "10")
		require.Equal(t, "advance", again.Action)
		require.Equal(t, []int64{5004, 5013, 5014}, []int64{again.MaxID, again.MaxValue, again.AutoIncrement})
		require.Equal(t, []int64{5004}, c.next("orders", 1))
	})
}

func TestAdoptChangesNothingInADryRunOrWhenItRefuses(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, shop+`;
			CREATE TABLE small (id SMALLINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 767;
			CREATE TABLE legacy (id INT AUTO_INCREMENT PRIMARY KEY) ENGINE = MyISAM`)
		tables, definition := column[string](t, db, "SHOW TABLES"), definitionOf(t, db, "orders")
		planned := c.adopt("--dry-run")
		require.Contains(t, c.ok("adopt", "s", "--table", "small.id", "--dry-run"), "hands out 767 to 2366")
		c.fails("there is no column", "adopt", "s", "--table", "orders.nope")
		c.fails("is not AUTO_INCREMENT", "adopt", "s", "--table", "items.order_id")
		c.fails("convert it to InnoDB", "adopt", "s", "--table", "legacy.id")
		c.fails("make it BIGINT", "adopt", "s", "--table", "small.id", "--fallback", "snowflake53")
		c.fails("smaller --room", "adopt", "s", "--table", "small.id", "--room", "40,000")
		require.Equal(t, tables, column[string](t, db, "SHOW TABLES"))

		c.ok("next", "busy", "--create")
		c.fails("is in use", "adopt", "busy", "--table", "orders.id")
		open := db.Admin.MustBegin()
		open.MustExec("SELECT * FROM orders FOR UPDATE")
		c.fails("an open transaction is using the table", "adopt", "orders", "--table", "orders.id")
		require.NoError(t, open.Rollback())
		require.Equal(t, definition, definitionOf(t, db, "orders"))

		require.Equal(t, planned, c.adopt())
		c.fails("was adopted from orders.id", "adopt", "orders", "--table", "small.id")
	})
}
