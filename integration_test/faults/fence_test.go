//go:build unix

package faults

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// lastID runs a command and returns the last ID that it prints.
func lastID(t *testing.T, dsn string, args ...string) int64 {
	t.Helper()
	command := exec.CommandContext(t.Context(), rig.Binary(t), append(args, "--dsn", dsn)...)
	command.Stderr = t.Output()
	output, err := command.Output()
	require.NoError(t, err)
	ids := strings.Fields(string(output))
	id, err := strconv.ParseInt(ids[len(ids)-1], 10, 64)
	require.NoError(t, err)
	return id
}

// The command's plain reads still go to the old primary, which names itself. The
// sequence has the smallest default gap, and the new primary limits what a SELECT returns.
func TestAnAdminsCommandFencesEverythingFirst(t *testing.T) {
	t.Parallel()
	old, fresh := startPair(t)
	lastID(t, old.db.DSN, "sql", "CREATE SEQUENCE z ORDER; SELECT z.NEXTVAL FROM dual")
	fresh.catchUp(t, old)
	fresh.promote()
	lost := lastID(t, old.db.DSN, "next", "z", "-n", "5000")
	old.Admin.MustExec("SET GLOBAL super_read_only = ON")
	fresh.Admin.MustExec("SET GLOBAL sql_select_limit = 2")

	splitter := newSplitter(t, fresh.db.Config, old.db.Config)
	require.Greater(t, lastID(t, splitter.dsn(), "sql", "SELECT z.NEXTVAL FROM dual"), lost)
	require.Positive(t, splitter.diverted.Load())
}
