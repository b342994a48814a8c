package rig

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Replicable returns the options of a server that can be a source or a replica.
func Replicable(mariaDB bool) Options {
	if mariaDB {
		return Options{MariaDB: true, Args: []string{"--log-bin=server-bin", "--log-slave-updates", "--sync-binlog=1"}}
	}
	return Options{Local: true, Args: []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON"}}
}

func (s *Server) isMariaDB() bool {
	local, ok := s.host.(*processHost)
	return ok && local.installation.isMariaDB()
}

// Follow makes a [Replicable] server a read-only replica of source, and waits until it has caught up.
func (s *Server) Follow(t testing.TB, source *Server) {
	t.Helper()
	host, port, err := net.SplitHostPort(source.Addr)
	must(t, err)
	change := "CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = " + port +
		", SOURCE_USER = 'root', SOURCE_PASSWORD = ?, SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1"
	if s.isMariaDB() {
		change = "SET GLOBAL gtid_slave_pos = @@gtid_current_pos; CHANGE MASTER TO MASTER_HOST = ?, MASTER_PORT = " + port +
			", MASTER_USER = 'root', MASTER_PASSWORD = ?, MASTER_USE_GTID = slave_pos"
	}
	_, err = s.Admin.ExecContext(t.Context(), "SET GLOBAL read_only = ON; STOP REPLICA; "+change+"; START REPLICA", host, rootPassword)
	must(t, err)
	// A replica that lacks nothing has caught up before it has connected, so it is given something to fetch.
	_, err = source.Admin.ExecContext(t.Context(), "DROP DATABASE IF EXISTS rig_marker")
	must(t, err)
	s.CatchUp(t, source)
}

// CatchUp waits until a replica has applied all that source has committed.
func (s *Server) CatchUp(t testing.TB, source *Server) {
	t.Helper()
	position, wait := "SELECT @@global.gtid_executed", "SELECT WAIT_FOR_EXECUTED_GTID_SET(?, ?)"
	if s.isMariaDB() {
		position, wait = "SELECT @@global.gtid_binlog_pos", "SELECT MASTER_GTID_WAIT(?, ?)"
	}
	var committed string
	var outcome int
	must(t, source.Admin.GetContext(t.Context(), &committed, position))
	must(t, s.Admin.GetContext(t.Context(), &outcome, wait, committed, startTimeout.Seconds()))
	require.Zero(t, outcome, "%s did not catch up with %s", s.Addr, source.Addr)
}

// Promote has a replica stop replicating and take writes.
func (s *Server) Promote(t testing.TB) {
	t.Helper()
	_, err := s.Admin.ExecContext(t.Context(), "STOP REPLICA; RESET REPLICA ALL; SET GLOBAL read_only = OFF")
	must(t, err)
}
