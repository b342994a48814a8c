package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
)

// The commits of the releases.
const (
	firstReleaseCommit  = "d352629d758ee144d8f2c03e4d0b1947fbf45d8c"
	secondReleaseCommit = "488585aa96ccbf537357a93b3d1a22c426415c59"
)

var errNoHistory = errors.New("earlier releases are built from the project's history: use a full clone, or run git fetch --unshallow")

func buildRelease(commit string) (string, error) {
	return cached(filepath.Join("releases", commit, "idalloc"), func(scratch string) (string, error) {
		ctx := context.Background()
		// Outside the top directory, git would archive only the directory that it runs in.
		archive := exec.CommandContext(ctx, "sh", "-c", `git -C "$(git rev-parse --show-toplevel)" archive --output "$1" "$2"`,
			"archive", filepath.Join(scratch, "source.tar"), commit)
		if output, err := archive.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w (%s)", errNoHistory, bytes.TrimSpace(output))
		}
		build := exec.CommandContext(ctx, "sh", "-c", "tar -xf source.tar && go build -buildvcs=false -o idalloc ./cmd/idalloc")
		build.Dir = scratch
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("build the release %s: %w\n%s", commit, err, output)
		}
		return filepath.Join(scratch, "idalloc"), nil
	})
}

// FirstRelease returns the path of the first release's idalloc command, for making the data that it stored.
func FirstRelease(t testing.TB) string { return release(t, firstReleaseCommit) }

// SecondRelease returns the path of the second release's idalloc command, whose processes run beside today's.
func SecondRelease(t testing.TB) string { return release(t, secondReleaseCommit) }

// release builds a command from the project's history, once for all test packages.
func release(t testing.TB, commit string) string {
	t.Helper()
	path, err := buildRelease(commit)
	if errors.Is(err, errNoHistory) {
		MissingExtra(t, err.Error())
	}
	must(t, err)
	return path
}
