// Package fleet_test runs the second release's command beside today's, on one database.
//
// Each process is an `idalloc serve` that the test keeps drawing from. When a test ends, no ID may have come twice.
package fleet_test

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// patience bounds each wait. It is no promise of speed, and must do for a loaded machine.
const patience = 90 * time.Second

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	require.Eventually(t, holds, patience, 20*time.Millisecond, what)
}

// A release is the path of an idalloc command.
type release string

func releases(t *testing.T) (second, today release) {
	return release(rig.SecondRelease(t)), release(rig.Binary(t))
}

// run returns the exit code, and stdout and stderr together.
func (r release) run(t *testing.T, dsn string, args ...string) (code int, output string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), string(r), append([]string{"--dsn", dsn}, args...)...)
	printed, err := command.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	return command.ProcessState.ExitCode(), string(printed)
}

func (r release) ok(t *testing.T, dsn string, args ...string) string {
	t.Helper()
	code, output := r.run(t, dsn, args...)
	require.Zero(t, code, "%q: %s", args, output)
	return output
}

// next draws one number in a process of its own, which leaves no gap.
func (r release) next(t *testing.T, dsn, name string) (id int64) {
	t.Helper()
	await(t, "a number", func() bool { // on a loaded machine a sound server can miss the timeout
		printed, err := exec.CommandContext(t.Context(), string(r), "--dsn", dsn, "next", name).Output()
		id, _ = strconv.ParseInt(strings.TrimSpace(string(printed)), 10, 64)
		return err == nil
	})
	return id
}
