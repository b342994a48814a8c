package main

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
)

type outcome struct {
	code           int
	stdout, stderr string
}

// idalloc runs a command line in process.
func idalloc(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

// useSQLite points the test's commands at a file that does not exist yet.
func useSQLite(t *testing.T) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "ids.db")
	t.Setenv(dsnVariable, "sqlite:"+path)
	return path
}
