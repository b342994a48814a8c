package admin_test

import (
	"database/sql"
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/gapless"
	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestEverythingWorksUnderServerWideLimits(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]rig.Options{"MySQL": {}, "MariaDB": {MariaDB: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := rig.Start(t, options)
			db, c := newDatabase(t, server, leafTable+`
				CREATE TABLE users (id BIGINT AUTO_INCREMENT PRIMARY KEY);
				INSERT INTO users VALUES (1), (2), (3)`)
			server.Admin.MustExec("SET GLOBAL sql_safe_updates = 1, GLOBAL max_join_size = 2, GLOBAL sql_select_limit = 1")

			for line := range strings.Lines(`migrate --from-leaf --dry-run
				migrate --from-leaf
				migrate
				create tickets --failover-gap 1000000000
				alter tickets --step 10
				advance tickets --past users.id --yes
				next tickets -n 3
				show tickets
				adopt users --table users.id --yes
				adopt --status --watch 1ms
				adopt users --finish --watch 1ms --yes
				series create so --format SO-{yyyy}-{n:6} --tz UTC
				series list
				series show so
				import testdata/behind.sql --dry-run
				gen
				workers
				doctor users --table users.id
				fence --yes
				drop unused --yes`) {
				c.ok(strings.Fields(line)...)
			}
			c.ok("sql", "CREATE SEQUENCE seats; SELECT seats.NEXTVAL")
			require.GreaterOrEqual(t, len(decode[[]status](t, c.ok("list", "--json"))), 4)

			// The library fences every row, takes a lease and draws.
			before := c.show("tickets").MaxID
			pool, err := c.target().Store()
			require.NoError(t, err)
			defer pool.Close()
			pool.DB().MustExec("UPDATE id_server SET server = 'another'")
			ids := c.allocator()
			require.NoError(t, ids.Wait(t.Context()))
			require.NotZero(t, ids.Stats().Lease.Worker)
			require.GreaterOrEqual(t, drawUpTo(t, ids, "tickets", 25)[0], before+1_000_000_000)
			require.Greater(t, c.show("seats").MaxID, int64(1000))

			// Vitess reads this variable as a signed number.
			var limit uint64
			require.NoError(t, pool.DB().Get(&limit, "SELECT @@session.sql_select_limit"))
			require.LessOrEqual(t, limit, uint64(math.MaxInt64))
			requireGaplessWorks(t, db)
		})
	}
}

// A gapless counter runs in the caller's session, which keeps the server's limits.
func requireGaplessWorks(t *testing.T, db *rig.Database) {
	app, err := sql.Open("mysql", db.DSN)
	require.NoError(t, err)
	defer app.Close()
	invoices, err := gapless.New("invoices", "INV-{n:3}", time.UTC)
	require.NoError(t, err)
	for _, want := range []string{"INV-001", "INV-002"} {
		tx, err := app.Begin()
		require.NoError(t, err)
		number, err := invoices.Next(t.Context(), tx, "shop", time.Now())
		require.NoError(t, errors.Join(err, tx.Commit()))
		require.Equal(t, want, number)
	}
}
