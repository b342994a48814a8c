package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var buildBinary = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "idalloc-bin-")
	if err != nil {
		return "", err
	}
	atExit(func() error { return os.RemoveAll(dir) })
	path := filepath.Join(dir, "idalloc")
	build := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-o", path, "github.com/idalloc/idalloc/cmd/idalloc")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build idalloc: %w\n%s", err, output)
	}
	return path, nil
})

// Binary returns the path of the idalloc command, built once for the test package.
func Binary(t testing.TB) string {
	t.Helper()
	needMain(t)
	path, err := buildBinary()
	must(t, err)
	return path
}
