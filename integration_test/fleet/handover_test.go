package fleet_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// A switchover is a mixed fleet on a primary with replicas.
type switchover struct {
	*fleet
	second, today release
	servers       []*rig.Server
	// last is the last number of the sequence "quiet", which only the test draws from.
	last int64
}

func newSwitchover(t *testing.T, mariaDB bool, servers int) *switchover {
	s := &switchover{}
	s.second, s.today = releases(t)
	for range servers {
		s.servers = append(s.servers, rig.Start(t, rig.Replicable(mariaDB)))
	}
	primary := s.servers[0]
	s.fleet = newFleet(t, primary, s.today)
	s.today.ok(t, s.root(primary), "create", "quiet", "--failover-gap", "1000000000", "--cover", "0") // so that no server reserves from it as it starts
	for _, replica := range s.servers[1:] {
		replica.Follow(t, primary)
	}
	s.start(primary, s.second, s.today)
	return s
}

func (s *switchover) handOver(from, to *rig.Server) {
	s.t.Helper()
	from.Admin.MustExec("SET GLOBAL read_only = ON")
	require.Contains(s.t, s.today.ok(s.t, s.root(from), "handover", "--to", s.root(to), "--timeout", patience.String()), "Handed over:")
}

// refuses runs a handover that must fail with one line, and leave id_server on the old primary alone.
func (s *switchover) refuses(want string, old *rig.Server, dsn, to string) {
	s.t.Helper()
	before := s.number(old, "CRC32(server)", "id_server")
	code, output := s.today.run(s.t, dsn, "handover", "--to", to)
	require.Equal(s.t, 1, code, output)
	require.Contains(s.t, output, want)
	require.Equal(s.t, 1, strings.Count(output, "\n"), output)
	require.NotContains(s.t, output, "secret")
	require.Equal(s.t, before, s.number(old, "CRC32(server)", "id_server"))
}

// promote makes a server the primary of the others.
func (s *switchover) promote(primary *rig.Server) {
	primary.Promote(s.t)
	for _, server := range s.servers {
		if server != primary {
			server.Follow(s.t, primary)
		}
	}
}

// resume moves the fleet to a server, and returns how many numbers "quiet" has skipped there.
func (s *switchover) resume(primary *rig.Server, fences int64) (skipped int64) {
	s.t.Helper()
	each([]*fleet{s.fleet}, moveTo(primary), (*process).awaitNumbers)
	require.Equal(s.t, fences, s.fences(primary))
	next := s.second.next(s.t, s.dsn(primary.Addr), "quiet")
	skipped, s.last = next-s.last-1, next
	return skipped
}

func TestHandoverAndTheWayBackSkipNothing(t *testing.T) {
	t.Parallel()
	s := newSwitchover(t, false, 3)
	a, b, c := s.servers[0], s.servers[1], s.servers[2]
	require.Zero(t, s.resume(a, 0))
	s.requireRefusals(a, b, c)

	t.Log("the hook from the manual, and then the way back")
	require.Contains(t, s.runHook(a, b), "Handed over:")
	a.Admin.MustExec("SET GLOBAL super_read_only = ON")
	require.Regexp(t, `"written": ?false`, s.today.ok(t, s.root(a), "handover", "--to", s.root(b), "--json"))
	c.CatchUp(t, a)
	s.promote(b)
	require.Zero(t, s.resume(b, 0))
	a.Admin.MustExec("SET GLOBAL super_read_only = OFF")
	s.today.next(t, s.dsn(b.Addr), "orders")                                  // this records b's boot
	b.Admin.MustExec("SET GLOBAL read_only = ON; SET GLOBAL sync_binlog = 0") // which changes its identity
	s.handOver(b, a)
	b.Admin.MustExec("SET GLOBAL sync_binlog = 1")
	c.CatchUp(t, b)
	s.promote(a)
	require.Zero(t, s.resume(a, 0))
	require.Less(t, s.reach(a), int64(gap))

	t.Log("aborted")
	s.handOver(a, b)
	s.refuses("has handed over to another", a, s.root(a), s.root(c))
	a.Admin.MustExec("SET GLOBAL read_only = OFF")
	require.GreaterOrEqual(t, s.resume(a, 1), int64(gap))

	t.Log("a third server is promoted")
	s.handOver(a, b)
	c.CatchUp(t, a)
	s.promote(c)
	require.GreaterOrEqual(t, s.resume(c, 2), int64(gap))

	t.Log("promoted before the handover has arrived")
	b.Admin.MustExec("STOP REPLICA SQL_THREAD; CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3600; START REPLICA SQL_THREAD")
	a.Admin.MustExec("STOP REPLICA")
	require.Zero(t, s.resume(c, 2))
	c.Admin.MustExec("SET GLOBAL read_only = ON")
	code, output := s.today.run(t, s.root(c), "handover", "--to", s.root(b), "--timeout", "100ms")
	require.Equal(t, 1, code)
	require.Contains(t, output, "has not reached")
	require.Less(t, s.reach(b), s.reach(c))
	b.Promote(t)
	require.GreaterOrEqual(t, s.today.next(t, s.dsn(b.Addr), "quiet")-s.last, int64(gap/2))
	require.EqualValues(t, 3, s.fences(b))
}

// requireRefusals makes each mistake once. a is the primary of b and c, and takes writes before and after.
func (s *switchover) requireRefusals(a, b, c *rig.Server) {
	s.refuses("still takes writes", a, s.root(a), s.root(b))
	other := a.NewDatabase(s.t)
	s.refuses("lacks idalloc's tables", a, s.root(a), other.DSN)
	s.today.ok(s.t, other.DSN, "migrate")
	b.CatchUp(s.t, a)

	a.Admin.MustExec("SET GLOBAL super_read_only = ON")
	s.refuses("super_read_only = OFF", a, s.root(a), s.root(b))
	a.Admin.MustExec("SET GLOBAL super_read_only = OFF")
	s.refuses("CONNECTION_ADMIN", a, s.dsn(a.Addr), s.root(b))
	s.refuses("REPLICATION CLIENT", a, s.root(a), s.dsn(b.Addr))
	s.refuses("are one server", a, s.root(a), s.root(a))
	s.refuses("is not a replica of", a, s.root(a), b.Database(s.t, other.Name).DSN)
	s.refuses("is not a replica of", b, s.root(b), s.root(a))
	s.refuses("is not a replica of", b, s.root(b), s.root(c))

	b.Admin.MustExec("STOP REPLICA SQL_THREAD")
	s.refuses("START REPLICA", a, s.root(a), s.root(b))
	b.Admin.MustExec("SET GLOBAL replica_preserve_commit_order = OFF; START REPLICA SQL_THREAD")
	s.refuses("replica_preserve_commit_order", a, s.root(a), s.root(b))
	b.Admin.MustExec("STOP REPLICA SQL_THREAD; SET GLOBAL replica_preserve_commit_order = ON; START REPLICA SQL_THREAD")

	unlogged := "SET sql_log_bin = 0; UPDATE " + s.name + ".id_server SET fences = ?; SET sql_log_bin = 1"
	b.Admin.MustExec(unlogged, 1)
	s.refuses("fenced on its own", a, s.root(a), s.root(b))
	b.Admin.MustExec(unlogged, 0)
	a.Admin.MustExec("SET GLOBAL read_only = OFF")
}

// runHook runs the script that the manual gives for failover tools, with this test's files and database.
func (s *switchover) runHook(from, to *rig.Server) string {
	t := s.t
	page, err := os.ReadFile("../../docs/failover.md")
	require.NoError(t, err)
	script := regexp.MustCompile("(?s)```sh\n(#!/bin/sh.*?)```").FindSubmatch(page)
	require.NotNil(t, script)
	dir, password := t.TempDir(), from.Config().Passwd
	require.NoError(t, os.WriteFile(filepath.Join(dir, "admin.pw"), []byte(password+"\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "admin.cnf"), []byte("[client]\nuser=root\npassword="+password+"\n"), 0o600))
	adapted := strings.NewReplacer("/etc/idalloc", dir, "admin@", "root@", "/shop", "/"+s.name).Replace(string(script[1]))
	args := append(strings.Split(from.Addr, ":"), strings.Split(to.Addr, ":")...)
	hook := exec.CommandContext(t.Context(), "sh", append([]string{"-c", adapted, "hook"}, args...)...)
	hook.Env = []string{"PATH=" + filepath.Dir(string(s.today)) + ":" + filepath.Dir(from.Client(t, "mysql").Path)}
	output, err := hook.CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

// After a failover that lost reservations a fence is due. If no process has come yet, a handover
// would name the next server and so call that fence off.
func TestHandoverOnMariaDBKeepsAFenceThatIsDue(t *testing.T) {
	t.Parallel()
	s := newSwitchover(t, true, 3)
	a, b, c := s.servers[0], s.servers[1], s.servers[2]
	require.Zero(t, s.resume(a, 0))
	a.Admin.MustExec("SET GLOBAL read_only = ON")
	s.refuses("READ_ONLY ADMIN", a, s.dsn(a.Addr), s.root(b))
	s.refuses("is not a replica of", b, s.root(b), s.root(c))
	s.handOver(a, b)
	c.CatchUp(t, a)
	s.promote(b)
	require.Zero(t, s.resume(b, 0))

	a.Admin.MustExec("STOP REPLICA")
	c.CatchUp(t, b)
	c.Admin.MustExec("STOP REPLICA")
	require.Zero(t, s.resume(b, 0))
	b.Kill(t)
	c.Promote(t)
	a.Follow(t, c)
	c.Admin.MustExec("SET GLOBAL read_only = ON")
	s.refuses("may lack reservations", c, s.root(c), s.root(a))
	a.Promote(t)
	require.GreaterOrEqual(t, s.resume(a, 1), int64(gap/2))
}
