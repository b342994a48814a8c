package admin_test

import (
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
	return decode[adoption](c.t, c.ok(append([]string{"adopt", "orders", "--table", "orders.id", "--json"}, flags...)...))
}

var (
	printedCommand = regexp.MustCompile("idalloc ((?:migrate|\\w+ )[^`&]*)")
	printedAlter   = regexp.MustCompile(`ALTER TABLE [^.,]+`)
)

// follow runs the commands that a printed step gives.
func (c cli) follow(step string) {
	c.t.Helper()
	commands := printedCommand.FindAllStringSubmatch(step, -1)
	require.NotEmpty(c.t, commands, step)
	for _, command := range commands {
		c.ok(strings.Fields(command[1])...)
	}
}

// The primary key fails any writer that gets an ID twice.
func TestAdoptWithBothKindsOfWriter(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, shop)
		insertOld := func() error {
			_, err := db.Admin.Exec("INSERT INTO orders (writer) VALUES ('old'), ('old')")
			return err
		}
		alter := func(text string) {
			db.Admin.MustExec("SET foreign_key_checks = 0; " + printedAlter.FindString(text) + "; SET foreign_key_checks = 1")
		}
		old := startWriters(t, 3, insertOld)
		adopted := c.adopt()
		require.Equal(t, "none", adopted.Fallback)
		require.Len(t, adopted.Steps, 5)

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
		c.ok("doctor", "--table", "orders.id")
		c.fails("can repeat IDs that the AUTO_INCREMENT of orders.id gave out", "alter", "orders", "--max-value", "none")

		old.stop()
		c.follow(adopted.Steps[2])
		require.Equal(t, adopted.Steps[3:], c.adopt().Steps)
		require.NoError(t, orders.Fill(t.Context(), make([]int64, 100_000))) // two segments at most were buffered
		modern.await()
		alter(adopted.Steps[3])
		require.Error(t, insertOld(), "a forgotten writer")
		require.Equal(t, adopted.Steps[4:], c.adopt().Steps)
		c.follow(adopted.Steps[4])
		require.Equal(t, "snowflake", c.show("orders").EffectiveFallback)
		modern.await()
		modern.stop()

		require.Equal(t, []string{"old", "new", "old", "new"}, column[string](t, db, `
			SELECT writer FROM (SELECT id, writer, LAG(writer) OVER (ORDER BY id) AS previous FROM orders) AS runs
			WHERE NOT writer <=> previous ORDER BY id`))

		alter(adopted.WayBack)
		require.NoError(t, insertOld())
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
		require.Contains(t, c.ok("adopt", "s", "--table", "small.id", "--dry-run"), "hands out 767 to 16766")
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
