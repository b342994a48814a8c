package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMaskAndUnmask(t *testing.T) {
	const secret = "0123456789abcdef0123456789abcdef"
	path := filepath.Join(t.TempDir(), "mask.key")
	require.NoError(t, os.WriteFile(path, []byte(secret+"\r\n"), 0o600))

	t.Setenv(maskKeyVariable, secret)
	masked := printed(t, "", "mask", "1001", "-1")
	require.Equal(t, []string{`{"id":"1001","masked":"` + masked[0] + `"}`}, printed(t, "id\n1,001\n", "mask", "--json"))

	t.Setenv(maskKeyVariable, "another key, just as long")
	require.Equal(t, []string{"1001", "-1"}, printed(t, "masked\n"+strings.Join(masked, "\n"), "unmask", "--key-file", path))
	got := idalloc(t, strings.Join(masked, "\n"), "unmask")
	require.Equal(t, exitFailure, got.code)
	require.Empty(t, got.stdout)
	require.Equal(t, 2, strings.Count(got.stderr, "check the key"))

	require.NoError(t, os.Unsetenv(maskKeyVariable))
	requireMisuse(t, map[string]string{"mask 1": "--key-file"})
}
