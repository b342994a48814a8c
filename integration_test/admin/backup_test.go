package admin_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// manualCommands returns the block of shell commands in docs/failover.md that starts with a word.
func manualCommands(t *testing.T, start string) string {
	page, err := os.ReadFile("../../docs/failover.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```sh\n *(" + start + " .*?)```").FindSubmatch(page)
	require.NotNil(t, block)
	return string(block[1])
}

// The user has rights on one database alone, and whoever made the views is gone by the time of the restore.
func TestTheDocumentedBackupAndRestore(t *testing.T) {
	t.Parallel()
	server := rig.Start(t, rig.Replicable(false))
	db, c := newDatabase(t, server, leafTable)
	db.Admin.MustExec("CREATE USER maker IDENTIFIED BY 'secret', owner IDENTIFIED BY 'secret'; GRANT ALL ON " + db.Name + ".* TO maker, owner")
	as(t, db, "maker", "secret").ok("migrate", "--from-leaf")
	owner := as(t, db, "owner", "secret")

	dir := t.TempDir()
	host, port, err := net.SplitHostPort(server.Addr)
	require.NoError(t, err)
	shell := func(commands string) (string, error) {
		login := " --no-defaults --host=" + host + " --port=" + port + " --user=owner "
		commands = strings.NewReplacer("mysqldump ", "mysqldump"+login, "mysql ", "mysql"+login, "shop", db.Name).Replace(commands)
		command := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", commands)
		command.Dir, command.Env = dir, []string{"MYSQL_PWD=secret", "IDALLOC_DSN=" + owner.dsn,
			"PATH=" + filepath.Dir(server.Client(t, "mysql").Path) + ":" + filepath.Dir(rig.Binary(t)) + ":" + os.Getenv("PATH")}
		output, err := command.CombinedOutput()
		return string(output), err
	}
	mustRun := func(commands string) {
		output, err := shell(commands)
		require.NoError(t, err, output)
		require.NotContains(t, output, "Error")
	}

	mustRun(manualCommands(t, "mysqldump"))
	since := c.next("orders", 50)
	db.Admin.MustExec("DROP USER maker")
	output, _ := shell("mysql shop < shop.sql")
	require.Contains(t, output, "ERROR 1227")

	mustRun(manualCommands(t, "sed"))
	require.Greater(t, owner.next("orders", 1)[0], since[49])
	require.NoError(t, reserveAsLeaf(db.Admin, new(collected)))
	require.Equal(t, []string{"orders", "unused"}, column[string](t, db, "SELECT biz_tag FROM id_alloc_status ORDER BY 1"))
	mustRun(manualCommands(t, "mysqldump"))
	mustRun("mysqldump --no-tablespaces --set-gtid-purged=OFF shop > locked.sql")
}
