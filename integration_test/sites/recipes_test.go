package sites_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/admin"
)

// blocks returns the code blocks under a heading of a page in docs, without their indent.
func blocks(t *testing.T, page, heading, language string) (found []string) {
	text, err := os.ReadFile(filepath.Join("../../docs", page))
	require.NoError(t, err)
	_, section, ok := strings.Cut(string(text), "\n## "+heading+"\n")
	require.True(t, ok, heading)
	section, _, _ = strings.Cut(section, "\n## ")
	for _, block := range regexp.MustCompile("(?s)( *)```"+language+"(\n.*?)```").FindAllStringSubmatch(section, -1) {
		found = append(found, strings.ReplaceAll(block[2], "\n"+block[1], "\n"))
	}
	return found
}

// A shell runs the recipes, with real servers in place of their host names.
type shell struct {
	t     *testing.T
	hosts map[string]*rig.Server
	env   []string
}

var clientCall = regexp.MustCompile(`(mysqldump|mysql) -h (\S+)`)

func (s shell) run(scripts ...string) string {
	s.t.Helper()
	env := append(os.Environ(), s.env...)
	script := clientCall.ReplaceAllStringFunc(strings.Join(scripts, "\n"), func(call string) string {
		words := strings.Fields(call)
		client := s.hosts[words[2]].Client(s.t, words[0])
		env = append(env, client.Env...)
		quoted := []string{admin.Shell(client.Path)}
		for _, arg := range client.Args[1:] {
			quoted = append(quoted, admin.Shell(arg))
		}
		return strings.Join(quoted, " ")
	})
	command := exec.CommandContext(s.t.Context(), "bash", "-euo", "pipefail", "-c", "idalloc() { "+admin.Shell(rig.Binary(s.t))+` "$@"; };`+script)
	command.Env = env
	output, err := command.CombinedOutput()
	require.NoError(s.t, err, "%s\n%s", script, output)
	return string(output)
}

// named returns a database that a recipe creates.
func named(t *testing.T, server *rig.Server, name string) database {
	server.Admin.MustExec("CREATE DATABASE " + name)
	db := database{server.Database(t, name), t, server, rig.Binary(t)}
	server.Admin.MustExec("DROP DATABASE " + name)
	return db
}

// The recipes follow each other on the same servers, while processes draw IDs.
func TestTheRecipes(t *testing.T) {
	t.Parallel()
	hosts := map[string]*rig.Server{}
	for _, host := range []string{"shop-db", "ids-db", "staging-db"} {
		hosts[host] = rig.Start(t, rig.Options{Local: true, Args: []string{"--innodb-flush-log-at-trx-commit=1", "--sync-binlog=1"}})
	}
	shop, ids, staging := named(t, hosts["shop-db"], "shop"), named(t, hosts["ids-db"], "ids"), named(t, hosts["staging-db"], "ids")
	sh := shell{t, hosts, []string{"OLD=" + shop.DSN, "NEW=" + ids.DSN, "STAGING=" + staging.DSN}}
	sh.run("mysql -h shop-db -e 'CREATE DATABASE shop; CREATE TABLE shop.orders (id BIGINT PRIMARY KEY)'")
	shop.ok("create", "orders", "--step", "10", "--max-step", "10", "--table", "orders.id")

	move := blocks(t, "recipes.md", "Move the IDs to their own server", "sh")
	veterans := []*process{shop.start("orders"), shop.secondRelease().start("orders")}
	for _, p := range veterans {
		p.await(50, false)
	}
	sh.run(move...)
	newcomer := ids.start("orders")
	newcomer.await(500, false)
	for _, p := range veterans {
		p.await(500, true)
	}
	require.Zero(t, value[int](ids, "SELECT fences FROM id_server"))
	require.Empty(t, shop.run("", "next", "orders", "--create").stdout, "the old tables stay closed")

	last := ids.next("orders")
	hosts["shop-db"].Admin.MustExec("INSERT INTO shop.orders VALUES (?)", last)
	sh.run(blocks(t, "recipes.md", "Refresh staging from production", "sh")...)
	require.Equal(t, last, value[int64](staging, "SELECT id FROM shop.orders"))
	require.Greater(t, staging.next("orders"), last)
	require.NotEqual(t, value[int64](ids, "SELECT installation FROM id_server"), value[int64](staging, "SELECT installation FROM id_server"))
	require.NotContains(t, staging.ok("doctor"), hosts["shop-db"].Addr)

	rename := blocks(t, "recipes.md", "Rename a sequence", "sh")
	oldName, err := ids.allocator().Sequence(t.Context(), "orders")
	require.NoError(t, err)
	onOldName := make([]int64, 600)
	require.NoError(t, oldName.Fill(t.Context(), onOldName[:5]))
	require.True(t, strings.HasSuffix(sh.run(rename[0]), "@renamed\n1\n"))
	renamed := ids.start("purchases")
	renamed.await(500, false)
	require.NoError(t, oldName.Fill(t.Context(), onOldName[5:]))
	sh.run(rename[1:]...)
	require.Contains(t, ids.ok("show", "purchases"), "shop.orders.id")

	all := append(onOldName, last)
	for _, p := range append(veterans, newcomer, renamed) {
		all = append(all, p.ids...)
	}
	requireDistinct(t, all)

	// The old name keeps its whole definition, so one by time does not go back to small numbers.
	ids.ok("create", "events", "--kind", "snowflake", "--failover-gap", "777", "--description", "by time")
	ids.Admin.MustExec("UPDATE id_alloc SET cover = 60 WHERE biz_tag = 'events'")
	sh.run(strings.NewReplacer("orders", "events", "purchases", "facts").Replace(rename[0]))
	require.Greater(t, ids.next("events"), int64(1<<53))
	require.Equal(t, []string{"snowflake 60 777 by time", "snowflake 60 777 by time"},
		column[string](ids, "SELECT CONCAT_WS(' ', kind, cover, failover_gap, description) FROM id_alloc WHERE biz_tag IN ('events', 'facts')"))

	sh.run(`idalloc procedure --print | mysql -h ids-db ids`)
	first := ids.next("purchases")
	reserved, err := ids.session().reserve("purchases", 5)
	require.NoError(t, err)
	require.Greater(t, reserved[0], first)
}

func TestTheManualsFileOfDefinitions(t *testing.T) {
	t.Parallel()
	db := withOrders(t, rig.Shared(t))
	db.ok("alter", "orders", "--step", "1000", "--max-step", "1000000")
	applied := db.feed(blocks(t, "admin.md", "Definitions in a file", "yaml")[0], "apply", "-")
	require.Contains(t, applied.stdout, strings.TrimSpace(blocks(t, "admin.md", "Definitions in a file", "text")[0]))
}
