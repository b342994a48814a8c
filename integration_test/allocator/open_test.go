package allocator_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestSessionSettingsInTheDSNChangeNothing(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), "INSERT INTO id_alloc (biz_tag, step, max_step) VALUES ('订单', 1, 1)")
	base, _, _ := strings.Cut(db.DSN, "?")
	for i, parameters := range []string{
		"autocommit=0", "AUTOCOMMIT=off", "sql_mode=''", "sql_mode='ANSI_QUOTES,NO_BACKSLASH_ESCAPES'",
		"charset=latin1", "clientFoundRows=false&columnsWithAlias=true&parseTime=true", "readTimeout=1ns",
	} {
		ids := open(t, base+"?"+parameters)
		require.EqualValues(t, i+1, next(t, openSequence(t, ids, "订单")), parameters)
		var committed int
		require.NoError(t, db.Admin.Get(&committed, "SELECT max_id FROM id_alloc"))
		require.Equal(t, i+2, committed, parameters)
		require.NoError(t, ids.Close())
	}
}

// leastRights returns the DSN of a user who may only read and update idalloc's tables.
func leastRights(t *testing.T, db *rig.Database, password string) string {
	config := db.Config.Clone()
	config.User, config.Passwd = db.Name, password
	db.Admin.MustExec("CREATE USER ? IDENTIFIED BY 'hunter2'", config.User)
	for _, table := range []string{"id_alloc", "id_worker", "id_server"} {
		db.Admin.MustExec("GRANT SELECT, UPDATE ON "+table+" TO ?", config.User)
	}
	t.Cleanup(func() { db.Admin.MustExec("DROP USER ?", config.User) })
	return config.FormatDSN()
}

func TestSelectAndUpdateAreEnough(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), `INSERT INTO id_alloc (biz_tag, max_id, increment_by, failover_gap) VALUES ('down', -1, -1, 0), ('up', 1, 1, 0);
		UPDATE id_server SET server = 'one that makes a fence due'`)
	dsn := leastRights(t, db, "hunter2")
	ids := open(t, dsn)
	require.EqualValues(t, -1, next(t, openSequence(t, ids, "down")))
	require.True(t, ids.Stats().Lease.Ready)
	require.EqualValues(t, 1, ids.Stats().Database.Fences)
	_, err := ids.Ensure(t.Context(), "new")
	require.ErrorContains(t, err, "INSERT command denied")
	require.True(t, ids.Stats().Database.Up)

	passwordFile := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(passwordFile, []byte("hunter2\r\n"), 0o600))
	output, err := exec.Command(rig.Binary(t), "next", "up", "--create", "--password-file", passwordFile,
		"--dsn", strings.Replace(dsn, ":hunter2", "", 1)).CombinedOutput()
	require.NoError(t, err, string(output))
	require.Equal(t, "1\n", string(output))
}

func TestMistakesGetOneLineWithTheRemedy(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	db := migrated(t, server, "DO 0")
	closed, err := rig.ReservePort()
	require.NoError(t, err)
	defer func() { require.NoError(t, closed.Release()) }()
	for _, mistake := range []struct {
		dsn, remedy string
		exitCode    int
	}{
		{db.DSN, "add it with `idalloc create orders`", 1},
		{server.NewDatabase(t).DSN, "run `idalloc migrate`", 1},
		{leastRights(t, db, "hunter2 no"), "check the user and password", 1},
		{strings.Replace(db.DSN, db.Name, "nowhere", 1), "run CREATE DATABASE", 1},
		{strings.Replace(db.DSN, db.Name, "", 1), "names no database", 2}, // shows without a server
		{"app:hunter2@tcp(" + closed.Addr() + ")/shop", "check the address", 1},
	} {
		output, err := exec.Command(rig.Binary(t), "next", "orders", "--dsn", mistake.dsn).CombinedOutput()
		exit, _ := errors.AsType[*exec.ExitError](err)
		require.NotNil(t, exit, mistake.remedy)
		require.Equal(t, mistake.exitCode, exit.ExitCode(), mistake.remedy)
		require.Contains(t, string(output), mistake.remedy)
		require.Equal(t, 1, strings.Count(string(output), "\n"), string(output))
		require.NotContains(t, string(output), "hunter2")
		require.NotContains(t, string(output), "in Go")
	}
}

func TestEachFailedFirstStartGivesTheLineThatWorks(t *testing.T) {
	t.Parallel()
	ctx, dsn := t.Context(), rig.Shared(t).NewDatabase(t).DSN
	_, err := allocator.Open(ctx, dsn)
	require.ErrorContains(t, err, "run `idalloc migrate` with this DSN; or in Go, call allocator.Open(ctx, dsn, allocator.WithMigrate())")

	ids, err := allocator.Open(ctx, dsn, allocator.WithMigrate())
	require.NoError(t, err)
	defer func() { require.NoError(t, ids.Close()) }()
	_, err = ids.Sequence(ctx, "orders")
	require.ErrorIs(t, err, allocator.ErrNotFound)
	require.ErrorContains(t, err, "add it with `idalloc create orders`; or in Go, call ids.Ensure(ctx, \"orders\")")

	orders, err := ids.Ensure(ctx, "orders")
	require.NoError(t, err)
	id, err := orders.Next(ctx)
	require.NoError(t, err)
	require.EqualValues(t, 1, id)

	_, err = ids.Sequence(ctx, "a; rm b")
	require.ErrorContains(t, err, "`idalloc create 'a; rm b'`", "a shell would run the name")
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	db := rig.Shared(t).NewDatabase(t)
	require.NoError(t, db.Admin.Ping())
	before := goleak.IgnoreCurrent()
	ids := open(t, db.DSN, allocator.WithMigrate(), allocator.WithStateDir(t.TempDir()))
	orders, err := ids.Ensure(t.Context(), "orders")
	require.NoError(t, err)
	require.NoError(t, orders.Fill(t.Context(), make([]int64, 50_000)))
	require.NoError(t, ids.Close())
	goleak.VerifyNone(t, before)
}
