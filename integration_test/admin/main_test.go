// Package admin_test holds administration and moving in to real servers.
package admin_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/admin/connect"
)

func TestMain(m *testing.M) { rig.Main(m) }

// onServers runs a test on MySQL and on MariaDB.
func onServers(t *testing.T, test func(*testing.T, *rig.Server)) {
	t.Parallel()
	t.Run("MySQL", func(t *testing.T) { t.Parallel(); test(t, rig.Shared(t)) })
	t.Run("MariaDB", func(t *testing.T) { t.Parallel(); test(t, rig.MariaDB(t)) })
}

// onStores runs a test on an empty MySQL database and on a SQLite file that does not exist yet.
func onStores(t *testing.T, test func(*testing.T, cli)) {
	t.Parallel()
	t.Run("MySQL", func(t *testing.T) { t.Parallel(); test(t, cli{t, rig.Shared(t).NewDatabase(t).DSN}) })
	t.Run("SQLite", func(t *testing.T) { t.Parallel(); test(t, onSQLite(t)) })
}

// A cli runs the built command on one database.
type cli struct {
	t   testing.TB
	dsn string
}

func onSQLite(t testing.TB) cli { return cli{t, "sqlite:" + filepath.Join(t.TempDir(), "ids.db")} }

// newDatabase returns a database in which setUp has run, without idalloc's tables.
func newDatabase(t testing.TB, server *rig.Server, setUp string) (*rig.Database, cli) {
	t.Helper()
	db := server.NewDatabase(t)
	db.Admin.MustExec(setUp)
	return db, cli{t, db.DSN}
}

// as returns the DSN's database as another user sees it.
func as(t testing.TB, db *rig.Database, user, password string) cli {
	config := db.Config.Clone()
	config.User, config.Passwd = user, password
	return cli{t, config.FormatDSN()}
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (c cli) command(args ...string) *exec.Cmd {
	return exec.CommandContext(c.t.Context(), rig.Binary(c.t), append([]string{"--dsn", c.dsn}, args...)...)
}

func (c cli) run(stdin string, args ...string) outcome {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	command := c.command(args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(c.t, err)
	}
	return outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// ok returns the stdout of a command that must succeed.
func (c cli) ok(args ...string) string {
	c.t.Helper()
	got := c.run("", args...)
	require.Zero(c.t, got.code, "%q: %s%s", args, got.stdout, got.stderr)
	return got.stdout
}

// fails runs a command that must fail with one line.
func (c cli) fails(want string, args ...string) {
	c.t.Helper()
	got := c.run("", args...)
	require.Equal(c.t, 1, got.code, "%q: %s", args, got.stderr)
	require.Contains(c.t, got.stderr, want)
	require.Equal(c.t, 1, strings.Count(got.stderr, "\n"), got.stderr)
	require.Empty(c.t, got.stdout)
}

func (c cli) next(name string, n int) []int64 {
	c.t.Helper()
	return numbers(c.t, c.ok("next", name, "-n", strconv.Itoa(n)))
}

func (c cli) target() connect.Target {
	target, err := connect.Parse(c.dsn)
	require.NoError(c.t, err)
	return target
}

// allocator stands for one more process, which a slow machine does not drive to its fallback.
func (c cli) allocator(options ...allocator.Option) *allocator.Allocator {
	c.t.Helper()
	options = append(options, allocator.WithLogger(slog.New(slog.DiscardHandler)))
	ids, err := c.target().Allocator(c.t.Context(), options...)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { require.NoError(c.t, ids.Close()) })
	return ids
}

func (c cli) sequence(name string) *allocator.Sequence {
	c.t.Helper()
	sequence, err := c.allocator().Sequence(c.t.Context(), name)
	require.NoError(c.t, err)
	return sequence
}

// drawUpTo returns n IDs, or fewer if the sequence is exhausted first.
func drawUpTo(t testing.TB, ids *allocator.Allocator, name string, n int) []int64 {
	t.Helper()
	sequence, err := ids.Sequence(t.Context(), name)
	require.NoError(t, err)
	var drawn []int64
	for range n {
		id, err := sequence.Next(t.Context())
		if errors.Is(err, allocator.ErrExhausted) {
			break
		}
		require.NoError(t, err)
		drawn = append(drawn, id)
	}
	return drawn
}

func numbers(t testing.TB, text string) []int64 {
	t.Helper()
	var all []int64
	for word := range strings.FieldsSeq(text) {
		number, err := strconv.ParseInt(word, 10, 64)
		require.NoError(t, err)
		all = append(all, number)
	}
	return all
}

func decode[T any](t testing.TB, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

func column[T any](t testing.TB, db *rig.Database, query string) (values []T) {
	t.Helper()
	require.NoError(t, db.Admin.Select(&values, query))
	return values
}

func definitionOf(t testing.TB, db *rig.Database, table string) (definition string) {
	t.Helper()
	require.NoError(t, db.Admin.QueryRow("SHOW CREATE TABLE "+table).Scan(&table, &definition))
	return definition
}

func requireDistinct(t testing.TB, ids []int64) {
	t.Helper()
	sorted := slices.Sorted(slices.Values(ids))
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			t.Fatalf("%d was handed out twice", sorted[i])
		}
	}
}
