package admin_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/engine/settings"
)

// requireDiscard checks that a service gives up its segment at the heartbeat after a change.
func requireDiscard(t *testing.T, c cli, name string, change func()) {
	t.Helper()
	var controls settings.Controls
	service := c.allocator(settings.WithControls(&controls))
	empty := func() bool { return service.Stats().Sequences[0].Buffered == 0 }
	first := drawUpTo(t, service, name, 1)[0]
	require.False(t, empty())
	change()
	require.NoError(t, controls.Heartbeat(t.Context()))
	require.Eventually(t, empty, 30*time.Second, time.Millisecond)
	require.Greater(t, drawUpTo(t, service, name, 1)[0], first+1)
}

func TestChangesThatDiscardBuffers(t *testing.T) {
	onStores(t, func(t *testing.T, c cli) {
		c.ok("create", "s")
		requireDiscard(t, c, "s", func() { c.ok("advance", "s", "--discard", "--yes") })
		requireDiscard(t, c, "s", func() { require.Zero(t, c.run("SELECT setval('s', 900000);", "import", "-").code) })
		requireDiscard(t, c, "s", func() { c.ok("sql", "ALTER SEQUENCE s ORDER") })
	})
}

func TestAdvancePastAColumn(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		_, c := newDatabase(t, server, `
			CREATE TABLE orders (id BIGINT UNSIGNED PRIMARY KEY, code VARCHAR(20));
			INSERT INTO orders (id) VALUES (7), (4100), (4503599627370500), (893096233280383658), (18446744073709551615);
			CREATE TABLE purged (id INT AUTO_INCREMENT PRIMARY KEY);
			INSERT INTO purged VALUES (5), (9000);
			DELETE FROM purged WHERE id > 5`)
		c.ok("create", "s")
		c.fails("give --yes", "advance", "s", "--past", "orders.id")
		c.ok("advance", "s", "--past", "orders.id", "--yes")
		require.Equal(t, []int64{4101}, c.next("s", 1))
		c.ok("advance", "s", "--past", "purged.id", "--yes")
		require.Equal(t, []int64{9001}, c.next("s", 1), "deleted rows had IDs too")
		c.ok("advance", "s", "--past", "orders.id")
		require.Equal(t, []int64{9002}, c.next("s", 1))

		c.fails("not a column of whole numbers", "advance", "s", "--past", "orders.code")
		c.fails("check its spelling", "advance", "s", "--past", "orders; DROP TABLE purged.id")
	})
}
