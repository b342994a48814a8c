// Package faketime runs a test on fake time when several of its goroutines
// may set timers that are already due.
package faketime

import (
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"testing/synctest"
)

// Test is synctest.Test, on one thread under the race detector. Go 1.26 fires
// a due timer on its caller's thread, with one race context for the whole
// bubble, so two at once crash the detector. The test must not be parallel.
func Test(t *testing.T, test func(*testing.T)) {
	t.Helper()
	if DetectingRaces() {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	}
	synctest.Test(t, test)
}

// DetectingRaces reports whether the test was built with the race detector.
func DetectingRaces() bool {
	build, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
