package simulation

import (
	"cmp"
	"context"
	"flag"
	"maps"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strconv"
	"testing"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

const defaultSchedules = 1000

var (
	schedules = flag.Uint64("schedules", 0, "how many random schedules to run (default 1,000, or 100 with -race or -short)")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schedule; the others count up from it")
)

// scaled shrinks a long run under the race detector, which makes it twenty times
// slower, and for make quick. make test runs the whole of it as well.
func scaled(n int) int {
	if faketime.DetectingRaces() || testing.Short() {
		return n / 10
	}
	return n
}

// mustHappen keeps the schedules from going soft unnoticed.
var mustHappen = []string{
	"numbers", "snowflake fallback IDs", "snowflake53 fallback IDs", "direct snowflake IDs", "exhausted calls", "unavailable calls",
	"reservations", "takes", "renewals", "releases", "leases used up", "leases read from disk", "failed saves",
	"crashes", "fences", "failovers that lose writes", "restores", "alterations", "outages longer than a lease",
	"steps of the database's clock", "steps of a host's clock", "leap seconds", "hidden answers",
	"busy calls", "calls on locked rows", "changes of identity in one boot", "handovers", "IDs by time",
	"fences that leave the boot unrecorded", "restores that nobody fences", "stray fences that were overwritten",
	string(refused), string(lostRequest), string(lostReply), string(late), string(repeated), string(doubled),
	string(slow), string(frozen), string(stale), string(unwritable),
}

func TestRandomSchedules(t *testing.T) {
	// The live heap is so small that the collector would run several times a schedule.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	t.Setenv("GODEBUG", "tracebacklabels=1")
	total, runs := tally{}, cmp.Or(*schedules, uint64(scaled(defaultSchedules)))
	for seed := *firstSeed; seed < *firstSeed+runs; seed++ {
		for what, count := range runSchedule(t, seed) {
			total[what] += count
		}
	}
	for _, what := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%12d %s", total[what], what)
	}
	for _, what := range mustHappen {
		if runs >= defaultSchedules && total[what] < defaultSchedules/20 {
			t.Errorf("the schedules had only %d %s", total[what], what)
		}
	}
}

func runSchedule(t *testing.T, seed uint64) tally {
	// This puts the seed in the trace of a panic on any goroutine.
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels("seed", strconv.FormatUint(seed, 10))))
	passed := false
	defer func() {
		if !passed {
			t.Errorf("seed %d failed. To play it again: go test ./internal/testkit/simulation -run RandomSchedules -seed %[1]d -schedules 1 -count 100 -failfast", seed)
		}
	}()
	// Few workers make processes take each other's.
	workers := []int{1, 2, 3, 4, 8}[seed%5]
	if seed%100 == 0 {
		workers = store.MaxWorker
	}
	counts, violation := simulate(t, seed, workers, randomSchedule)
	if violation != nil {
		t.Fatal(violation)
	}
	if passed = !t.Failed(); !passed {
		t.FailNow()
	}
	return counts
}
