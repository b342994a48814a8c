package release

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "add what users are now shown to the listings in testdata")

// CheckListing holds the file at path to the promise that what users have been
// shown keeps working. Each listed line must still exist, and each line that is
// shown must be listed. What exists but was never shown is free to change.
// With -update it adds lines to the file, but never takes one away.
func CheckListing(t *testing.T, path string, existing, shown []string) {
	t.Helper()
	listed := strings.Split(strings.TrimSpace(ReadFile(t, path)), "\n")
	for _, line := range listed {
		if !slices.Contains(existing, line) {
			t.Errorf("users have been shown %q: keep it, or give the upgrade step in CHANGELOG.md and delete its line from %s", line, path)
		}
	}
	promised := slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, shown))))
	if *update && !t.Failed() {
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(promised, "\n")+"\n"), 0o600))
		return
	}
	require.Equal(t, listed, promised, "users are shown more than is listed: if it is meant to stay, run this test with -update")
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
