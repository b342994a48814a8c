package rig_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestFirstReleaseKnowsOnlyItsOwnMigrations(t *testing.T) {
	output, err := exec.Command(rig.FirstRelease(t), "migrate", "--dsn", "sqlite:"+t.TempDir()+"/ids.db").CombinedOutput()
	require.NoError(t, err, string(output))
	require.Contains(t, string(output), "migrations applied: 2")
}
