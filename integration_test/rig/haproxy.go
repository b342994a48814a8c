package rig

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// HAProxy starts one that ends with the test, and returns its address. It sends connections to primary
// whenever that answers, and otherwise to backup. Each change ends the connections to the other server.
func HAProxy(t testing.TB, primary, backup *Server) string {
	t.Helper()
	addr, config := reserveFor(t).Addr(), filepath.Join(t.TempDir(), "haproxy.cfg")
	// The check with a user fails on MySQL 8.4.
	must(t, os.WriteFile(config, fmt.Appendf(nil, `
global
  maxconn 500
listen mysql
  bind %s
  mode tcp
  timeout connect 5s
  timeout check 10s
  timeout client 1h
  timeout server 1h
  option mysql-check
  default-server check inter 500ms on-marked-down shutdown-sessions
  server primary %s on-marked-up shutdown-backup-sessions
  server backup %s backup
`, addr, primary.Addr, backup.Addr), 0o600))

	program := findHAProxy(t)
	command := installation{base: filepath.Dir(filepath.Dir(program))}.command(context.Background(), program, "-db", "-f", config)
	var log bytes.Buffer
	command.Stderr = &log
	watchdog, err := newWatchdog(`[ -z "$value" ] || kill -9 "$value"`, "")
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		must(t, watchdog.fire())
		_ = command.Wait() // it has been killed
		if t.Failed() {
			t.Logf("HAProxy's log:\n%s", &log)
		}
	})
	must(t, watchdog.set(strconv.Itoa(command.Process.Pid)))
	require.Eventually(t, func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", addr)
		return err == nil && conn.Close() == nil
	}, startTimeout, 20*time.Millisecond, "HAProxy does not listen")
	return addr
}

func findHAProxy(t testing.TB) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(cache, "haproxy/sbin/haproxy"), "haproxy", "/usr/sbin/haproxy"} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	MissingExtra(t, "HAProxy is not installed; make test installs it")
	return ""
}
