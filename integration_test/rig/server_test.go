package rig_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func text(t *testing.T, server *rig.Server, query string) (value string) {
	t.Helper()
	require.NoError(t, server.Admin.Get(&value, query))
	return value
}

func TestServerKeepsItsDataAndAddressThroughStopAndKill(t *testing.T) {
	server := rig.Start(t, rig.Options{Args: []string{"--max-connections=77"}})
	require.Equal(t, "77", text(t, server, "SELECT @@max_connections"))
	if !strings.Contains(text(t, server, "SELECT @@version"), "MariaDB") {
		require.NotEqual(t, text(t, rig.Shared(t), "SELECT @@server_uuid"), text(t, server, "SELECT @@server_uuid"))
	}
	db := server.NewDatabase(t)
	db.Admin.MustExec("CREATE TABLE t (n INT)")
	for i, end := range []func(testing.TB){server.Stop, server.Kill} {
		db.Admin.MustExec("INSERT INTO t VALUES (1)")
		end(t)
		require.Error(t, db.Admin.Ping())
		server.Start(t)
		var rows int
		require.NoError(t, db.Admin.Get(&rows, "SELECT COUNT(*) FROM t"))
		require.Equal(t, i+1, rows)
	}
}

func TestMariaDBIsMariaDB(t *testing.T) {
	require.Contains(t, text(t, rig.MariaDB(t), "SELECT @@version"), "MariaDB")
}

func TestServerDiesWithAKilledTest(t *testing.T) {
	const envVictim = "IDALLOC_TEST_VICTIM"
	if os.Getenv(envVictim) != "" {
		fmt.Println(rig.Start(t, rig.Options{}).Addr)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	rig.Shared(t) // skips where the victim would
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), envVictim+"=1")
	_, err := victim.StdinPipe()
	require.NoError(t, err)
	output, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	addr, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	listening := func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimSpace(addr))
		return err == nil && conn.Close() == nil
	}
	require.True(t, listening(), addr)

	require.NoError(t, victim.Process.Kill())
	require.Error(t, victim.Wait())
	require.Eventually(t, func() bool { return !listening() }, time.Minute, 50*time.Millisecond)
}
