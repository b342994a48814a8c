//go:build unix

package faults

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A fleet is all the worker processes of a case. It checks their IDs when the case ends.
type fleet struct {
	t        *testing.T
	all      group
	finished bool
}

// A group is some of a fleet's processes.
type group []*process

func newFleet(t *testing.T) *fleet {
	f := &fleet{t: t}
	t.Cleanup(func() {
		if !f.finished {
			verdict := f.finish()
			assert.Empty(t, verdict.repeats, "IDs were repeated")
			assert.Empty(t, verdict.overlaps, "leases overlapped")
		}
		for _, p := range f.all {
			if t.Failed() {
				lines := strings.Split(p.log(), "\n")
				t.Logf("the log of %s ends:\n%s", p.name, strings.Join(lines[max(0, len(lines)-25):], "\n"))
			}
		}
	})
	return f
}

// launch starts processes and does not wait for them.
func (f *fleet) launch(count int, spec spec) group {
	f.t.Helper()
	var started group
	for range count {
		p := startProcess(f.t, fmt.Sprintf("process %d", len(f.all)+1), spec)
		started, f.all = append(started, p), append(f.all, p)
	}
	return started
}

// start starts processes and waits until they draw numbers.
func (f *fleet) start(count int, spec spec) group {
	f.t.Helper()
	spec.Patient = true
	started := f.launch(count, spec)
	started.awaitNumbers()
	return started
}

// live returns the processes that the case has not ended.
func (f *fleet) live() group {
	return slices.DeleteFunc(slices.Clone(f.all), func(p *process) bool { return p.ended })
}

// finish ends the processes and checks all but uniqueness.
func (f *fleet) finish() verdict {
	f.finished = true
	for _, p := range f.live() {
		defer p.kill()
	}
	for _, p := range f.live() {
		if f.t.Failed() {
			p.kill()
		} else {
			assert.Zero(f.t, p.close(), "exit code of %s", p.name)
		}
	}
	verdict := check(f.all)
	assert.Empty(f.t, verdict.faults)
	f.t.Logf("%d processes drew %d numbers and %d fallback IDs", len(f.all), verdict.numbers, verdict.fallbacks)
	return verdict
}

// awaitNumbers waits until each process has drawn, from each sequence or each one named,
// more numbers than it can have had in memory.
func (g group) awaitNumbers(names ...string) {
	g[0].t.Helper()
	g.await("numbers", names, func(s sequence, recent progress) bool { return recent.numbers > 3*s.step })
}

// awaitOutage waits until each process draws fallback IDs, and is refused where there is no fallback.
func (g group) awaitOutage(names ...string) {
	g[0].t.Helper()
	g.await("the outage", names, func(s sequence, recent progress) bool {
		if s.fallsBack() {
			return recent.fallbacks > 8
		}
		return recent.refusals > 0
	})
}

func (g group) await(what string, names []string, reached func(sequence, progress) bool) {
	t := g[0].t
	t.Helper()
	for _, p := range g {
		p.mark()
	}
	await(t, func() string {
		for _, p := range g {
			require.False(t, p.hasExited(), "%s exited", p.name)
			for _, s := range sequences {
				if recent := p.progress(s.name); (names == nil || slices.Contains(names, s.name)) && !reached(s, recent) {
					return fmt.Sprintf("%s on %s in %s, which has had %+v", what, s.name, p.name, recent)
				}
			}
		}
		return ""
	})
}

// awaitLog waits until each process has logged text.
func (g group) awaitLog(text string) {
	for _, p := range g {
		p.t.Helper()
		awaitTrue(p.t, fmt.Sprintf("%q in the log of %s", text, p.name), func() bool { return strings.Contains(p.log(), text) })
	}
}

// awaitLeases waits until each process has replaced any lease that it dropped.
func (g group) awaitLeases() {
	for _, p := range g {
		p.t.Helper()
		awaitTrue(p.t, "a lease in "+p.name, func() bool {
			log := p.log()
			return strings.LastIndex(log, "lease taken") > strings.LastIndex(log, "lease dropped")
		})
	}
}

func (g group) kill() {
	for _, p := range g {
		p.kill()
	}
}

func (g group) close() {
	for _, p := range g {
		p.t.Helper()
		require.Zero(p.t, p.close(), "exit code of %s", p.name)
		p.released = true
	}
}

func (g group) requireNoFallback(names ...string) {
	for _, p := range g {
		p.t.Helper()
		for _, name := range names {
			require.Zero(p.t, len(p.fallbackIDs(name)), "fallback IDs of %s in %s", name, p.name)
		}
	}
}
