package release

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "add what is new to the listings in testdata")

// CheckListing compares lines with the file at path. With -update it adds lines
// to the file, but never takes one away.
func CheckListing(t *testing.T, path string, lines []string) {
	t.Helper()
	listed := ReadFile(t, path)
	for line := range strings.Lines(listed) {
		if !slices.Contains(lines, strings.TrimSpace(line)) {
			t.Errorf("this has been released and must stay: %s", line)
		}
	}
	present := strings.Join(slices.Sorted(slices.Values(lines)), "\n") + "\n"
	if *update && !t.Failed() {
		require.NoError(t, os.WriteFile(path, []byte(present), 0o600))
		return
	}
	require.Equal(t, listed, present, "if the additions are meant to stay for good, run this test with -update")
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}
