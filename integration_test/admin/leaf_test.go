package admin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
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

type leafReport struct{ Statements []string }

func (c cli) fromLeaf(flags ...string) []string {
	c.t.Helper()
	return decode[leafReport](c.t, c.ok(append([]string{"migrate", "--from-leaf", "--json"}, flags...)...)).Statements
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
		const forked = leafTable + "ALTER TABLE leaf_alloc ADD owner VARCHAR(20) DEFAULT 'billing'"
		whole, c := newDatabase(t, server, forked)
		plan := c.fromLeaf("--dry-run", "--fallback", "snowflake")
		require.Equal(t, []string{"leaf_alloc"}, column[string](t, whole, "SHOW TABLES"))
		require.Equal(t, plan, c.fromLeaf("--fallback", "snowflake"))
		for done := 1; done < len(plan); done++ {
			t.Run(fmt.Sprint(done), func(t *testing.T) {
				db, c := newDatabase(t, server, forked)
				c.ok("migrate")
				db.Admin.MustExec(strings.Join(plan[:done], ";"))
				require.NoError(t, reserveAsLeaf(db.Admin, new(collected)))
				c.fromLeaf("--fallback", "snowflake")
				require.Equal(t, shapeOf(t, whole), shapeOf(t, db))
				require.Equal(t, []string{"billing", "billing"}, column[string](t, db, "SELECT owner FROM leaf_alloc"))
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
			"would be one name": "ALTER TABLE leaf_alloc MODIFY biz_tag VARCHAR(128) COLLATE utf8mb4_bin NOT NULL;" +
				"INSERT INTO leaf_alloc (biz_tag, step) VALUES ('ORDERS', 1)",
		} {
			db, c := newDatabase(t, server, leafTable+spoil)
			before := definitionOf(t, db, "leaf_alloc")
			c.fails(want, "migrate", "--from-leaf")
			require.Equal(t, before, definitionOf(t, db, "leaf_alloc"))
			require.Equal(t, []string{"leaf_alloc"}, column[string](t, db, "SHOW TABLES"))
		}
		_, c := newDatabase(t, server, leafTable)
		c.ok("create", "early")
		c.fails("has sequences already", "migrate", "--from-leaf")
		require.Contains(t, c.ok("doctor"), "leaf_alloc is a table of its own")
	})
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
