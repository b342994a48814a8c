package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

const firstReleaseCommit = "d352629d758ee144d8f2c03e4d0b1947fbf45d8c"

var errNoHistory = errors.New("the first release is built from the project's history: use a full clone, or run git fetch --unshallow")

var buildFirstRelease = sync.OnceValues(func() (string, error) {
	return cached(filepath.Join("releases", firstReleaseCommit, "idalloc"), func(scratch string) (string, error) {
		ctx := context.Background()
		// Outside the top directory, git would archive only the directory that it runs in.
		archive := exec.CommandContext(ctx, "sh", "-c", `git -C "$(git rev-parse --show-toplevel)" archive --output "$1" "$2"`,
			"archive", filepath.Join(scratch, "source.tar"), firstReleaseCommit)
		if output, err := archive.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w (%s)", errNoHistory, bytes.TrimSpace(output))
		}
		build := exec.CommandContext(ctx, "sh", "-c", "tar -xf source.tar && go build -buildvcs=false -o idalloc ./cmd/idalloc")
		build.Dir = scratch
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build the first release: %w\n%s", err, output)
		}
		return filepath.Join(scratch, "idalloc"), nil
	})
})

// FirstRelease returns the path of the first release's idalloc command. It is built from the
// project's history, once for all test packages.
func FirstRelease(t testing.TB) string {
	t.Helper()
	path, err := buildFirstRelease()
	if errors.Is(err, errNoHistory) {
		MissingExtra(t, err.Error())
	}
	must(t, err)
	return path
}
