package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Missing skips a test for want of something that make test supplies. Under make test, it fails the test.
func Missing(t testing.TB, reason string) {
	t.Helper()
	skipUnless(t, os.Getenv(envRequire) != "", reason)
}

// MissingExtra skips a test for want of something that make test cannot supply on every machine,
// such as a browser. In CI and under make test-all, it fails the test.
func MissingExtra(t testing.TB, reason string) {
	t.Helper()
	skipUnless(t, os.Getenv(envRequire) == "all", reason)
}

// Slow skips the test except under make test-all.
func Slow(t testing.TB) {
	t.Helper()
	if os.Getenv(envSlow) == "" {
		t.Skipf("slow: run make test-all, or set %s=1", envSlow)
	}
}

func skipUnless(t testing.TB, required bool, reason string) {
	t.Helper()
	if required {
		t.Fatalf("%s (%s forbids a skip)", reason, envRequire)
	}
	suite.Lock()
	if suite.inMain {
		suite.skipped[reason]++
	}
	suite.Unlock()
	t.Skip(reason)
}

func reportSkips() {
	if len(suite.skipped) == 0 {
		return
	}
	output := visibleOutput()
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".test")
	for reason, tests := range suite.skipped {
		fmt.Fprintf(output, "SKIP\t%s: %d skipped: %s\n", name, tests, reason)
	}
}

// visibleOutput gets past go test ./..., which hides what a passing package prints unless given -v.
func visibleOutput() *os.File {
	if testing.Verbose() {
		return os.Stdout
	}
	for _, path := range []string{fmt.Sprintf("/proc/%d/fd/2", os.Getppid()), "/dev/tty"} {
		// In a regular file, two writers would overwrite each other.
		if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
			continue
		}
		if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			return file
		}
	}
	return os.Stdout
}
