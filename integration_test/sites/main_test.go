// Package sites_test holds sites, ranges, definitions in files and the recipes to real servers.
package sites_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// onServers runs a test on MySQL and on MariaDB.
func onServers(t *testing.T, test func(*testing.T, *rig.Server)) {
	t.Parallel()
	t.Run("MySQL", func(t *testing.T) { t.Parallel(); test(t, rig.Shared(t)) })
	t.Run("MariaDB", func(t *testing.T) { t.Parallel(); test(t, rig.MariaDB(t)) })
}

// A database runs commands on itself.
type database struct {
	*rig.Database
	t       *testing.T
	server  *rig.Server
	program string
}

func empty(t *testing.T, server *rig.Server) database {
	return database{server.NewDatabase(t), t, server, rig.Binary(t)}
}

// withOrders returns a migrated database with one plain sequence.
func withOrders(t *testing.T, server *rig.Server) database {
	db := empty(t, server)
	db.ok("create", "orders", "--step", "10", "--max-step", "10")
	return db
}

// secondRelease returns the database with that release's command.
func (d database) secondRelease() database {
	d.program = rig.SecondRelease(d.t)
	return d
}

// at returns the database under another DSN, for its commands.
func (d database) at(dsn string) database {
	moved := *d.Database
	moved.DSN, d.Database = dsn, &moved
	return d
}

// asUser returns the database as a new user with the given grants, such as "SELECT ON id_alloc".
func (d database) asUser(grants ...string) database {
	config := d.Config.Clone()
	config.User, config.Passwd = "u"+strconv.FormatInt(time.Now().UnixNano(), 36), "secret"
	d.Admin.MustExec("CREATE USER " + config.User + " IDENTIFIED BY 'secret'")
	for _, grant := range grants {
		d.Admin.MustExec("GRANT " + grant + " TO " + config.User)
	}
	return d.at(config.FormatDSN())
}

func (d database) asService() database {
	return d.asUser("SELECT, UPDATE ON id_alloc", "SELECT, UPDATE ON id_worker", "SELECT, UPDATE ON id_server")
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (d database) command(args ...string) *exec.Cmd {
	return exec.CommandContext(d.t.Context(), d.program, append([]string{"--dsn", d.DSN}, args...)...)
}

func (d database) run(stdin string, args ...string) outcome {
	d.t.Helper()
	var stdout, stderr bytes.Buffer
	command := d.command(args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(d.t, err)
	}
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// ok returns the stdout of a command that must succeed.
func (d database) ok(args ...string) string {
	d.t.Helper()
	return d.feed("", args...).stdout
}

// feed runs a command that must succeed on the given input.
func (d database) feed(stdin string, args ...string) outcome {
	d.t.Helper()
	got := d.run(stdin, args...)
	require.Zero(d.t, got.code, "%q: %s%s", args, got.stdout, got.stderr)
	return got
}

func (d database) fails(want string, args ...string) {
	d.t.Helper()
	got := d.run("", args...)
	require.NotZero(d.t, got.code, "%q: %s%s", args, got.stdout, got.stderr)
	require.Contains(d.t, got.stderr, want)
}

// next reserves one number. It takes no lease, and cannot fall back on a slow machine.
func (d database) next(name string) int64 {
	d.t.Helper()
	return numbers(d.t, d.ok("next", name))[0]
}

// allocator stands for one more process, which a slow machine does not drive to its fallback.
func (d database) allocator() *allocator.Allocator {
	d.t.Helper()
	ids, err := allocator.Open(d.t.Context(), d.DSN, allocator.WithLogger(slog.New(slog.DiscardHandler)))
	require.NoError(d.t, err)
	d.t.Cleanup(func() { _ = ids.Close() })
	return ids
}

// promote makes the server look like a replica that has taken over.
func (d database) promote() { d.Admin.MustExec("UPDATE id_server SET server = 'the old primary'") }

func column[T any](d database, query string, args ...any) (values []T) {
	d.t.Helper()
	require.NoError(d.t, d.Admin.Select(&values, query, args...))
	return values
}

func value[T any](d database, query string, args ...any) T {
	d.t.Helper()
	return column[T](d, query, args...)[0]
}

func numbers(t *testing.T, text string) (all []int64) {
	t.Helper()
	for word := range strings.FieldsSeq(text) {
		number, err := strconv.ParseInt(word, 10, 64)
		require.NoError(t, err)
		all = append(all, number)
	}
	return all
}

func decode[T any](t *testing.T, text string) (decoded T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &decoded), text)
	return decoded
}

func requireDistinct(t *testing.T, ids []int64) {
	t.Helper()
	sorted := slices.Sorted(slices.Values(ids))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			t.Fatalf("%d was handed out twice", sorted[i])
		}
	}
}
