package admin_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

var atOnce = []string{"--at-once", "--yes", "--watch", "0"}

func TestAdoptAtOnceAndBack(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, shop+`;
			CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY);
			INSERT INTO orders (writer) VALUES ('old'), ('gone'); DELETE FROM orders WHERE writer = 'gone'`)
		all := func(flags ...string) []adoption {
			t.Helper()
			return decode[[]adoption](t, c.ok(append([]string{"adopt", "--all", "--at-once", "--json", "--watch", "0"}, flags...)...))
		}
		tables, definition := column[string](t, db, "SHOW TABLES"), definitionOf(t, db, "orders")
		planned := all("--dry-run")
		require.Len(t, planned[0].Statements, 1)
		c.fails("give --yes", "adopt", "--all", "--at-once", "--watch", "0")
		require.Equal(t, tables, column[string](t, db, "SHOW TABLES"))
		require.Equal(t, definition, definitionOf(t, db, "orders"))

		adopted := all("--yes")
		planned[0].Statements, planned[1].Statements = nil, nil
		require.Equal(t, planned, adopted)
		require.Equal(t, []string{"create", "finished", "none"}, []string{adopted[0].Action, adopted[0].Stage, adopted[0].Fallback})
		require.EqualValues(t, math.MaxInt32, adopted[1].MaxValue)
		requireForgottenWritersFail(t, db)
		require.Equal(t, "keep", all("--yes")[0].Action)
		c.healthy()
		require.Equal(t, []int64{1}, c.next("users", 1))
		orders := c.sequence("orders")
		id, err := orders.Next(t.Context())
		require.NoError(t, err)
		require.EqualValues(t, 5002, id, "the number after the deleted row's")

		// The process still has its buffer, and the counter goes on right after that.
		reserved := c.show("orders").MaxID
		undone := all("--undo", "--yes")[0]
		require.Equal(t, reserved, undone.AutoIncrement)
		c.fails("exhausted", "next", "orders")
		db.Admin.MustExec("INSERT INTO orders (writer) VALUES ('old')")
		require.Equal(t, []int64{5000, reserved}, column[int64](t, db, "SELECT id FROM orders ORDER BY id"))
		require.Equal(t, reserved+1, all("--yes")[0].MaxID)

		// Without --at-once, the way back has a room.
		undone = c.adoption("--undo", "--yes")
		require.Equal(t, []int64{reserved + 1}, c.next("orders", 1))
		require.Greater(t, undone.AutoIncrement, undone.MaxValue)
		c.healthy()
	})
}

func TestAdoptAtOnceUnderARunningOldWriter(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, shop)
		c.ok("migrate")
		// Its rows are deleted at once, so only the counter knows their IDs.
		var given collected
		old := startWriters(t, 2, func() error {
			result, err := db.Admin.Exec("INSERT INTO orders (writer) VALUES ('old')")
			if err != nil {
				return nil // it has been cut off
			}
			db.Admin.MustExec("DELETE FROM orders")
			return given.add(result.LastInsertId())
		})
		// On a slow machine the writers may miss a short watch.
		for !strings.Contains(c.run("", "adopt", "orders", "--table", "orders.id", "--at-once", "--watch", "100ms").stderr, "stop the application first") {
			old.await()
		}
		next := c.adopt(atOnce...).MaxID
		old.await()
		old.stop()
		require.Equal(t, slices.Max(given.ids)+1, next)
	})
}

func TestAnInterruptedAdoptionAtOnceHandsOutNothing(t *testing.T) {
	t.Parallel()
	for name, back := range map[string]bool{"and goes on": false, "and can be undone": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShardedShop(t, "INT", 100, 50)
			// This row comes after the run has measured, so only what it writes down under the lock has its ID.
			s.proxy.FilterRequests(func(data []byte) []byte {
				if strings.Contains(string(data), "LOCK TABLES `") {
					s.shards[0].Admin.MustExec("INSERT INTO orders_0 VALUES (700, 1); DELETE FROM orders_0 WHERE token > 0")
				}
				return data
			})
			release := s.hold(1)
			got := s.run("", s.with(append([]string{"adopt", "orders", "--table", "orders_*.id"}, atOnce...)...)...)
			release()
			require.Contains(t, got.stderr, "an open transaction is using the table")
			require.Equal(t, "partly finished", s.adoption(s.with("--status", "--watch", "0")...).Stage)
			s.fails("exhausted", "next", "orders")

			if back {
				require.Equal(t, "side by side", s.adoption(s.with("--at-once", "--undo", "--yes")...).Stage)
				require.Equal(t, []string{"1351", "701"}, s.counters(), "beyond the deleted row, and as far apart as they were")
				require.NoError(t, s.writer(nil)())
			} else {
				require.EqualValues(t, 701, s.adopt(atOnce...).MaxID)
				require.NoError(t, s.newWriter()())
				s.healthy(s.servers...)
			}
			s.requireWhole()
		})
	}
}
