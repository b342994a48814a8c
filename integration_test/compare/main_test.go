package compare_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

func TestMain(m *testing.M) { rig.Main(m) }

// command runs the built idalloc with no DSN of the developer's, and with tmp as its home.
func command(t *testing.T, tmp string, args ...string) (cmd *exec.Cmd, stdout, stderr *bytes.Buffer) {
	cmd = exec.CommandContext(t.Context(), rig.Binary(t), args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + tmp, "TMPDIR=" + tmp}
	stdout, stderr = new(bytes.Buffer), new(bytes.Buffer)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	return cmd, stdout, stderr
}

func run(t *testing.T, args ...string) string {
	t.Helper()
	cmd, stdout, stderr := command(t, t.TempDir(), args...)
	require.NoError(t, cmd.Run(), "%s", stderr)
	return stdout.String()
}

func decode(t *testing.T, text string) (result compare.Result) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &result))
	return result
}

func value(t *testing.T, rows compare.Rows, c contender.Contender, metric compare.Metric) float64 {
	t.Helper()
	v, ok := rows.Value(c, metric)
	require.True(t, ok, "%s at step %d has no %s", c.Name, c.Step, metric)
	return v
}

func tables(t *testing.T, db *rig.Database) (names []string) {
	t.Helper()
	require.NoError(t, db.Admin.Select(&names, "SHOW TABLES"))
	return names
}

func enabledMetrics(t *testing.T, db *rig.Database) (names []string) {
	t.Helper()
	require.NoError(t, db.Admin.Select(&names, "SELECT name FROM information_schema.innodb_metrics WHERE status = 'enabled'"))
	return names
}
