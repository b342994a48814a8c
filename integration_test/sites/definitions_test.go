package sites_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestOneFileServesEverySite(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		first, eu := twoSites(t, server)
		const file = "sequences:\n  orders: {step: 5, fallback: snowflake53}\n  Été: {min_value: 1, start: 500}\n  invoices: {max_value: 9999}\n" +
			"series:\n  so: {format: 'SO-{yyyy}-{n:6}'}"
		first.feed(file, "apply", "-")
		require.Contains(t, eu.feed(file, "apply", "-").stderr, `"invoices", "so": left out here`)
		require.Equal(t, []int64{500, euStart}, []int64{first.next("Été"), eu.next("Été")})
		eu.fails("no such sequence", "next", "invoices")
		for _, db := range []database{first, eu} {
			reader := db.asUser("SELECT ON *")
			reader.feed(strings.ReplaceAll(file, "Été", "été"), "apply", "-", "--check")
			reader.feed(first.ok("export"), "apply", "-", "--check")
		}
		require.NotContains(t, eu.ok("export"), "min_value")
	})
}

func TestApplyObeysRememberedColumns(t *testing.T) {
	t.Parallel()
	db := empty(t, rig.Shared(t))
	db.Admin.MustExec("CREATE TABLE orders (id INT PRIMARY KEY)")
	db.ok("create", "orders", "--table", "orders.id")
	before := db.ok("export")
	for _, fields := range []string{"{}", "{fallback: none}", "{fallback: none, max_value: 3000000000}"} {
		got := db.run("sequences: {users: {}, orders: "+fields+"}", "apply", "-", "--yes")
		require.Equal(t, 1, got.code, fields)
		require.Contains(t, got.stderr, "orders.id")
	}
	require.Equal(t, before, db.ok("export"))
}
