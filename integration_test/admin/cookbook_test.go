package admin_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/testkit/release"
)

var sqlBlock = regexp.MustCompile("(?s)```sql\n(.*?)```")

// recipes returns the single statements of docs/recipes.md and the SQL of docs/getting-started.md, by heading.
func recipes(t *testing.T) map[string]string {
	statements, _, _ := strings.Cut(release.ReadFile(t, "../../docs/recipes.md"), "\n## Reserve a range\n")
	pages := statements + "\n" + release.ReadFile(t, "../../docs/getting-started.md")
	found := map[string]string{}
	for section := range strings.SplitSeq(pages, "\n#") {
		heading, _, _ := strings.Cut(strings.TrimLeft(section, "# "), "\n")
		for _, block := range sqlBlock.FindAllStringSubmatch(section, -1) {
			found[heading] += block[1]
		}
	}
	return found
}

func TestEveryStatementOfTheCookbook(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		left := recipes(t)
		recipe := func(heading string) string {
			require.Contains(t, left, heading)
			defer delete(left, heading)
			return left[heading]
		}
		db, c := newDatabase(t, server, "DO 0")
		c.ok("migrate")

		db.Admin.MustExec(recipe("Add a sequence"))
		require.Equal(t, []int64{1, 2}, c.next("orders", 2))
		require.Equal(t, []int64{100000}, c.next("invoices", 1))

		require.Contains(t, column[status](t, db, recipe("See where it stands")), c.show("orders"))

		db.Admin.MustExec(recipe("Change the step"))
		require.Contains(t, c.ok("show", "orders"), "5000 to 50000")

		db.Admin.MustExec(recipe("Change the cover"))
		require.Regexp(t, `cover +4h\n`, c.ok("show", "orders"))

		raise := recipe("Raise `max_id`")
		db.Admin.MustExec(raise)
		require.Equal(t, []int64{2000000}, c.next("orders", 1))
		db.Admin.MustExec(raise)
		require.Equal(t, []int64{2000001}, c.next("orders", 1))

		db.Admin.MustExec(recipe("Set a maximum"))
		require.EqualValues(t, 899999, c.show("invoices").NumbersLeft)
		require.Equal(t, "none", c.show("invoices").EffectiveFallback)

		db.Admin.MustExec(recipe("Switch the fallback"))
		require.Equal(t, "snowflake53", c.show("orders").EffectiveFallback)

		checkReservingByHand(t, db, c, recipe("Reserve a range by hand"))
		requireDiscard(t, c, "orders", func() { db.Admin.MustExec(recipe("Discard buffers")) })

		second, onSecond := newDatabase(t, server, "DO 0")
		onSecond.ok("migrate")
		odd, even, _ := strings.Cut(strings.TrimSpace(recipe("Odd and even IDs on two databases")), "\n")
		db.Admin.MustExec(odd)
		second.Admin.MustExec(even)
		require.Equal(t, []int64{1, 3, 5}, c.next("users", 3))
		require.Equal(t, []int64{2, 4, 6}, onSecond.next("users", 3))

		db.Admin.MustExec(strings.ReplaceAll(recipe("Least grants"), "shop.", db.Name+"."))
		t.Cleanup(func() { server.Admin.MustExec("DROP USER app") })
		app := as(t, db, "app", "choose a password")
		require.Equal(t, []int64{7}, app.next("users", 1))
		require.Contains(t, app.ok("doctor"), "this user can draw IDs")
		app.fails("denied", "create", "more")

		require.Empty(t, left, "these recipes were not run")
	})
}

func checkReservingByHand(t *testing.T, db *rig.Database, c cli, recipe string) {
	if strings.Contains(rig.Version(t, db.Admin), "MariaDB") {
		recipe = strings.ReplaceAll(recipe, "@@server_uuid", "@@server_id")
	}
	reserve := func() (reserved, first, last int64) {
		conn, err := db.Admin.Conn(t.Context())
		require.NoError(t, err)
		defer conn.Close()
		update, query, _ := strings.Cut(recipe, ";")
		_, err = conn.ExecContext(t.Context(), update)
		require.NoError(t, err)
		require.NoError(t, conn.QueryRowContext(t.Context(), query).Scan(&reserved, &first, &last))
		return reserved, first, last
	}
	before := c.next("orders", 1)[0]
	reserved, first, last := reserve()
	require.Equal(t, []int64{1, before + 1, before + 500, before + 501}, []int64{reserved, first, last, c.next("orders", 1)[0]})

	db.Admin.MustExec("UPDATE id_server SET server = 'the old primary'")
	reserved, _, _ = reserve()
	require.Zero(t, reserved)
	c.ok("fence", "--yes")
	reserved, first, _ = reserve()
	require.EqualValues(t, 1, reserved)
	require.Greater(t, first, before+100_000_000_000)
}
