// Package release_test uses the product as its manual says to, and opens what
// each release has stored.
package release_test

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const repository = "../../"

// output returns the stdout of a command that must succeed.
func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(t, err, "%s\n%s", command, &stderr)
	return string(stdout)
}

func idalloc(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, exec.CommandContext(t.Context(), rig.Binary(t), args...))
}
