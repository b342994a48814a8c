package rig_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestSkipIsReportedOrForbidden(t *testing.T) {
	const envLacks = "IDALLOC_TEST_LACKS"
	switch os.Getenv(envLacks) {
	case "a server":
		rig.Missing(t, "no server")
	case "a browser":
		rig.MissingExtra(t, "no browser")
	}
	for _, c := range []struct {
		lacks, required string
		exitCode        int
		want            string
	}{
		{"a server", "", 0, "1 skipped: no server"},
		{"a server", "server", 1, "no server (IDALLOC_TEST_REQUIRE forbids a skip)"},
		{"a server", "all", 1, "no server (IDALLOC_TEST_REQUIRE forbids a skip)"},
		{"a browser", "server", 0, "1 skipped: no browser"},
		{"a browser", "all", 1, "no browser (IDALLOC_TEST_REQUIRE forbids a skip)"},
	} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), envLacks+"="+c.lacks, "IDALLOC_TEST_REQUIRE="+c.required, "GORACE=atexit_sleep_ms=0")
		output, _ := child.CombinedOutput() // the exit code has the outcome
		require.Contains(t, string(output), c.want)
		require.Equal(t, c.exitCode, child.ProcessState.ExitCode(), "%+v", c)
	}
}
