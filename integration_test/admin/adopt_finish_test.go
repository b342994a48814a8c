package admin_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// runRelease runs an earlier release's command, which must succeed.
func (c cli) runRelease(binary string, args ...string) {
	c.t.Helper()
	output, err := exec.CommandContext(c.t.Context(), binary, append(args, "--dsn", c.dsn)...).CombinedOutput()
	require.NoError(c.t, err, "%s", output)
}

// requireForgottenWritersFail tries each way of leaving the ID of orders to the server, with and without a strict sql_mode.
func requireForgottenWritersFail(t *testing.T, db *rig.Database) {
	t.Helper()
	for _, mode := range []string{"''", "DEFAULT"} {
		for _, insert := range []string{
			"INSERT INTO orders (writer) VALUES ('old')",
			"INSERT INTO orders (id, writer) VALUES (NULL, 'old'), (NULL, 'old')",
			"INSERT INTO orders (id, writer) VALUES (0, 'old') ON DUPLICATE KEY UPDATE writer = 'mixed'",
			"REPLACE INTO orders (id, writer) VALUES (0, 'old')",
		} {
			_, err := db.Admin.Exec("SET sql_mode = " + mode + "; " + insert)
			require.Error(t, err, "%s, with sql_mode %s", insert, mode)
		}
	}
	require.Empty(t, column[int64](t, db, "SELECT id FROM orders WHERE id = 0"))
}

// tableID changes whenever InnoDB copies or rebuilds a table.
func tableID(t testing.TB, db *rig.Database, table string) int64 {
	t.Helper()
	view := "innodb_tables"
	if strings.Contains(rig.Version(t, db.Admin), "MariaDB") {
		view = "innodb_sys_tables"
	}
	return column[int64](t, db, fmt.Sprintf("SELECT table_id FROM information_schema.%s WHERE name = '%s/%s'", view, db.Name, table))[0]
}

// At +08:00 this row's day is March 1, and in UTC it is February 28.
const datedOrder = "INSERT INTO orders (id, writer, at) VALUES (%s, 'old', '2026-03-01 01:00')"

// The servers are at +08:00, and each case has a table of its own kind in a database of its own.
func TestFinishAndUndoOnAReplicatedServerOutsideUTC(t *testing.T) {
	t.Parallel()
	for name, mariaDB := range map[string]bool{"MySQL": false, "MariaDB": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := rig.Replicable(mariaDB)
			options.Args = append(options.Args, "--default-time-zone=+08:00")
			if mariaDB {
				options.Args = append(options.Args, "--event-scheduler=DISABLED") // which makes information_schema.events an error
			}
			primary, replica := rig.Start(t, options), rig.Start(t, options)
			replica.Follow(t, primary)
			// MariaDB has no index on an expression, but one on a virtual column.
			stored, indexed := "day DATE AS (DATE(at)) STORED", "KEY by_day (writer, (DATE(at)))"
			found := "SELECT COUNT(*) FROM orders FORCE INDEX (by_day) WHERE writer = 'old' AND DATE(at) = '2026-03-01'"
			if mariaDB {
				indexed, found = "virtual_day DATE AS (DATE(at)) VIRTUAL, KEY by_day (writer, virtual_day)", strings.Replace(found, "DATE(at)", "virtual_day", 1)
			}
			newOrders := func(t *testing.T, derived ...string) (*rig.Database, cli) {
				return newDatabase(t, primary, "CREATE TABLE orders (id BIGINT AUTO_INCREMENT PRIMARY KEY, writer VARCHAR(10), at TIMESTAMP NULL, "+
					strings.Join(derived, ", ")+"); "+fmt.Sprintf(datedOrder, "NULL"))
			}
			onBoth := func(t *testing.T, db *rig.Database, check func(*rig.Database)) {
				replica.CatchUp(t, primary)
				check(db)
				check(replica.Database(t, db.Name))
			}
			days := func(db *rig.Database) []string {
				return column[string](t, db, "SELECT CAST(day AS CHAR) FROM orders ORDER BY id")
			}
			// The second release takes AUTO_INCREMENT off, which on MySQL copies the table in UTC.
			finishAsSecondRelease := func(c cli) {
				c.ok("migrate")
				c.runRelease(rig.SecondRelease(c.t), "adopt", "orders", "--table", "orders.id")
				c.runRelease(rig.SecondRelease(c.t), "adopt", "orders", "--finish", "--yes", "--watch", "0")
			}

			t.Run("no value changes", func(t *testing.T) {
				db, c := newOrders(t, stored, indexed)
				unchanged := func(db *rig.Database) {
					require.Equal(t, []string{"2026-03-01"}, days(db))
					require.Equal(t, []int{1}, column[int](t, db, found))
				}
				id := tableID(t, db, "orders")
				c.adopt()
				c.finish()
				onBoth(t, db, unchanged)
				require.Equal(t, id, tableID(t, db, "orders"), "the table was copied")
				onBoth(t, db, func(db *rig.Database) {
					require.Equal(t, "finished", cli{t, db.DSN}.adoption("--status", "--dry-run").Stage)
				})

				require.Equal(t, mariaDB, strings.Contains(c.run("", "adopt", "orders", "--undo").stderr, "copies the table of orders.id (about"))
				c.adoption("--undo", "--yes")
				onBoth(t, db, unchanged)
				require.Equal(t, mariaDB, id != tableID(t, db, "orders"), "whether the table was copied")
			})

			t.Run("a table of the second release", func(t *testing.T) {
				for _, derived := range []string{stored, indexed + ", day DATE"} {
					db, c := newOrders(t, derived)
					finishAsSecondRelease(c)
					state := func(db *rig.Database) []string {
						if derived == stored {
							return days(db)
						}
						return column[string](t, db, found)
					}
					before := state(db)
					require.Equal(t, "keep", c.finish().Action)
					c.healthy()
					c.fails("copies the table of orders.id (about", "adopt", "orders", "--undo")
					require.Equal(t, "side by side", c.adoption("--undo", "--yes").Stage)
					onBoth(t, db, func(db *rig.Database) { require.Equal(t, before, state(db), derived) })
				}
			})

			t.Run("rows from two time zones", func(t *testing.T) {
				for derived, named := range map[string]string{stored: "the column day", indexed: "the index by_day"} {
					db, c := newOrders(t, derived)
					finishAsSecondRelease(c)
					db.Admin.MustExec(fmt.Sprintf(datedOrder+"; SET time_zone = '-05:00'; "+strings.Replace(datedOrder, "01:00", "23:00", 1)+"; SET time_zone = DEFAULT", "2", "3"))
					id, before := tableID(t, db, "orders"), c.show("orders")
					c.fails("would change "+named, "adopt", "orders", "--undo", "--yes")
					require.Equal(t, id, tableID(t, db, "orders"))
					require.Equal(t, before, c.show("orders"))
				}
			})

			// Last, since it ends replication.
			t.Run("a restart and a failover", func(t *testing.T) {
				db, c := newOrders(t, stored)
				c.adopt("--at-once", "--yes", "--watch", "0")
				requireForgottenWritersFail(t, db)
				replica.CatchUp(t, primary)
				replica.Promote(t)
				primary.Kill(t)
				primary.Start(t)
				for _, server := range []*rig.Server{primary, replica} {
					db := server.Database(t, db.Name)
					requireForgottenWritersFail(t, db)
					db.Admin.MustExec(fmt.Sprintf(datedOrder, "2"))
				}
			})
		})
	}
}

func TestAFinishedTableThatCountsAgain(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, writer VARCHAR(10))")
		c.adopt()
		finished := c.finish()
		db.Admin.MustExec("TRUNCATE orders")
		if strings.Contains(definitionOf(t, db, "orders"), "CHECK") {
			c.healthy() // MariaDB has no counter to reset, so it takes a schema tool to put one back
			db.Admin.MustExec("ALTER TABLE orders MODIFY id INT NOT NULL AUTO_INCREMENT")
		}
		remedy := c.finds("danger AUTO_INCREMENT: orders.id counts again")
		require.Equal(t, "overlapping", c.adoption("--status", "--watch", "0").Stage)
		requireDiscard(t, c, "orders", func() { c.follow(strings.Replace(remedy, "--finish", "--finish --yes", 1)) })
		c.healthy()
		requireForgottenWritersFail(t, db)
		require.GreaterOrEqual(t, c.next("orders", 1)[0], finished.MaxID)
	})
}

func TestFinishOnTablesWithMariaDBsOwnFeatures(t *testing.T) {
	t.Parallel()
	db, c := newDatabase(t, rig.MariaDB(t), `
		CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, writer VARCHAR(10)) WITH SYSTEM VERSIONING;
		CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY, visits INT);
		INSERT INTO users VALUES (1, 0); UPDATE users SET id = 0`)
	require.Contains(t, c.run("", "adopt", "--all", "--at-once", "--watch", "0").stderr, `"users": A row has the ID 0`)
	c.ok("adopt", "--all", "--at-once", "--watch", "0", "--yes")
	requireForgottenWritersFail(t, db)
	db.Admin.MustExec("UPDATE users SET visits = 1 WHERE id = 0")
	c.ok("adopt", "--all", "--undo", "--yes")
	db.Admin.MustExec("INSERT INTO orders (writer) VALUES ('old')")
}

func TestATableThatMariaDBCanAlterOnlyByACopy(t *testing.T) {
	t.Parallel()
	db, c := newDatabase(t, rig.MariaDB(t), "CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, writer TEXT, UNIQUE (writer)) AUTO_INCREMENT = 40")
	c.fails("stop its writers, and give --at-once", "adopt", "orders", "--table", "orders.id")
	c.fails("copies the table of orders.id (about", "adopt", "orders", "--table", "orders.id", "--at-once", "--watch", "0")
	require.EqualValues(t, 40, c.adopt(atOnce...).MaxID)
	requireForgottenWritersFail(t, db)
	c.adoption("--at-once", "--undo", "--yes")
	db.Admin.MustExec("INSERT INTO orders (writer) VALUES ('old')")
}
