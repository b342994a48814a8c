package rig

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// RedisTool returns a command that runs redis-cli or redis-benchmark, and ends with the test.
func RedisTool(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	unpacked := installation{base: filepath.Join(cache, "redis")}
	for _, candidate := range []string{filepath.Join(unpacked.base, "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return unpacked.command(t.Context(), path, args...)
		}
	}
	MissingExtra(t, name+" is not installed; make test installs it")
	return nil
}
