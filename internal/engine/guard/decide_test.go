package guard

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/store"
)

var epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

func ms(n int) time.Time { return epoch.Add(time.Duration(n) * time.Millisecond) }

// A step is what has happened at a millisecond, and what must follow.
type step struct {
	at       int
	happened outcome
	want     action
}

func TestDecide(t *testing.T) {
	var (
		refused = errors.New("connection refused")
		noRight = &store.SetupError{Err: errors.New("INSERT denied")}
		silence = silenceError{}

		nothing outcome
		sends   = action{verb: send}
		peeks   = action{verb: send, peek: true}
	)
	ends := func(err error) outcome { return outcome{ended: true, err: err} }
	sees := func(l look) outcome { return outcome{ended: true, err: errRowLocked, look: l} }
	aliveAt := func(at int, o outcome) outcome { o.aliveAt = ms(at); return o }
	waits := func(until int) action { return action{verb: wait, until: ms(until)} }
	does := func(v verb) action { return action{verb: v} }

	for name, c := range map[string]struct {
		kind          kind
		once, patient bool
		steps         []step
	}{
		"an answer ends the call": {steps: []step{
			{0, nothing, sends}, {0, nothing, waits(500)}, {1, ends(store.ErrNotFound), does(finish)},
		}},
		"a refusal is repeated with backoff for the whole timeout": {steps: []step{
			{0, nothing, sends}, {0, ends(refused), sends}, {0, ends(refused), waits(125)},
			{125, nothing, sends}, {125, ends(refused), waits(375)}, {375, nothing, sends}, {375, ends(refused), waits(875)},
			{875, nothing, sends}, {875, ends(refused), waits(1000)}, {1000, nothing, does(sendProbe)}, {1000, nothing, waits(1500)},
			{1875, nothing, sends}, {1875, ends(refused), waits(2000)}, {2000, nothing, sends}, {2000, ends(refused), does(fail)},
		}},
		"a missing right is repeated too, as a restore drops the tables for a moment": {steps: []step{
			{0, nothing, sends}, {0, ends(noRight), sends},
		}},
		"a missing right ends a setup call": {kind: setup, steps: []step{
			{0, nothing, sends}, {0, ends(noRight), does(finish)},
		}},
		"silence ends at the timeout": {steps: []step{
			{0, nothing, sends}, {1000, nothing, does(sendProbe)}, {1500, nothing, waits(2000)},
			{2000, nothing, does(cancel)}, {2000, ends(silence), does(fail)},
		}},
		"it is no outage until all calls have failed for the timeout": {steps: []step{
			{0, nothing, sends}, {1000, aliveAt(400, nothing), does(sendProbe)},
			{2000, aliveAt(400, nothing), waits(2400)}, {2400, aliveAt(400, nothing), does(cancel)},
		}},
		"after a pause of the process, the probe still gets its time": {steps: []step{
			{0, nothing, sends}, {9000, ends(refused), does(sendProbe)}, {9000, nothing, sends},
			{9500, nothing, waits(10000)}, {10000, nothing, does(cancel)},
		}},
		"while the database works, a silent attempt gets more time and one repeat": {steps: []step{
			{0, nothing, sends}, {1000, nothing, does(sendProbe)}, {2000, aliveAt(1001, nothing), waits(2500)},
			{2500, aliveAt(1001, nothing), does(cancel)}, {2500, aliveAt(1001, ends(silence)), peeks},
			{4500, aliveAt(1001, nothing), waits(5000)}, {5000, aliveAt(1001, nothing), does(cancel)}, {5000, aliveAt(1001, ends(silence)), does(fail)},
		}},
		"a locked row that does not move fails at the timeout": {steps: []step{
			{0, nothing, sends}, {1000, nothing, does(sendProbe)}, {1100, aliveAt(1001, ends(store.ErrLocked)), peeks},
			{1101, aliveAt(1001, sees(firstLook)), waits(1126)}, {2000, aliveAt(1001, nothing), peeks}, {2000, aliveAt(1001, sees(unmoved)), does(fail)},
		}},
		"a row is watched after a lock wait that used up the timeout": {steps: []step{
			{0, nothing, sends}, {1000, nothing, does(sendProbe)}, {2400, aliveAt(1001, ends(store.ErrLocked)), peeks},
			{2500, aliveAt(1001, sees(firstLook)), waits(2525)}, {2525, aliveAt(1001, nothing), peeks},
			{2999, aliveAt(1001, sees(unmoved)), waits(3000)}, {3000, aliveAt(1001, nothing), peeks}, {3000, aliveAt(1001, sees(unmoved)), does(fail)},
		}},
		"a row that moves starts the timeout again, and the call queues for it after a pause": {steps: []step{
			{0, nothing, sends}, {1000, nothing, does(sendProbe)}, {1900, ends(store.ErrLocked), peeks},
			{1901, sees(firstLook), waits(1926)}, {1926, nothing, peeks}, {2100, sees(moved), waits(2150)},
			{2150, nothing, sends}, {3000, nothing, waits(3100)}, {3100, nothing, does(sendProbe)},
		}},
		"a failing row gets two looks, and no lock wait": {kind: failingRow, steps: []step{
			{0, nothing, peeks}, {0, sees(firstLook), waits(25)}, {25, nothing, peeks}, {25, sees(unmoved), does(finish)},
		}},
		"waiting for a connection that serves others is no failure": {steps: []step{
			{0, nothing, sends}, {1000, nothing, does(sendProbe)}, {2000, aliveAt(1990, ends(store.ErrConnectionDenied)), sends},
			{2500, aliveAt(1990, nothing), waits(2990)},
		}},
		"the first dial does not count, but a second does": {steps: []step{
			{0, nothing, sends}, {900, outcome{connectedAt: ms(900)}, waits(1400)}, {1800, outcome{connectedAt: ms(1800)}, waits(1900)},
		}},
		"once returns the first failure": {once: true, steps: []step{
			{0, nothing, sends}, {0, ends(refused), does(finish)},
		}},
		"a call waits for three fences, and no more": {steps: []step{
			{0, ends(store.ErrOtherServer), does(restart)}, {0, outcome{fenced: true}, does(restart)},
			{0, ends(store.ErrOtherServer), does(restart)}, {0, ends(store.ErrOtherServer), sends},
		}},
		"a probe sends no probe, and gets no more than the timeout": {kind: probe, steps: []step{
			{0, nothing, sends}, {1500, nothing, waits(2000)}, {2000, nothing, does(cancel)}, {2000, ends(silence), does(fail)},
		}},
		"a patient probe waits longer for a silent server": {kind: probe, patient: true, steps: []step{
			{0, nothing, sends}, {7900, nothing, waits(8000)}, {8000, nothing, does(cancel)}, {8000, ends(silence), does(fail)},
		}},
		"but not for one that refuses": {kind: probe, patient: true, steps: []step{{0, nothing, sends}, {2000, ends(refused), does(fail)}}},
		"a probe whose login is denied waits for a connection that is open": {kind: probe, steps: []step{
			{0, nothing, sends}, {0, ends(&store.SetupError{Err: store.ErrConnectionDenied}), sends},
		}},
		"silence is forgotten once the row has moved": {steps: []step{
			{0, nothing, sends}, {1000, nothing, does(sendProbe)}, {2500, aliveAt(1001, ends(silence)), peeks}, {2500, aliveAt(1001, sees(moved)), waits(2525)},
			{2525, nothing, sends}, {3500, nothing, does(sendProbe)}, {5025, aliveAt(3501, ends(silence)), peeks},
		}},
		"a probe leaves the fence to its caller": {kind: probe, steps: []step{
			{0, nothing, sends}, {0, ends(store.ErrOtherServer), does(finish)},
		}},
		"a fence is never cancelled, but the server is probed in each timeout": {kind: fence, steps: []step{
			{0, nothing, sends}, {1000, nothing, does(sendProbe)}, {2000, nothing, does(report)}, {3000, nothing, does(sendProbe)},
		}},
		"a fence waits for another process's, also in an outage": {kind: fence, once: true, steps: []step{
			{0, nothing, sends}, {900, ends(store.ErrFencing), sends}, {1800, ends(store.ErrFencing), waits(1925)},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := state{kind: c.kind, once: c.once, patient: c.patient, timeout: 2 * time.Second}
			for i, step := range c.steps {
				var got action
				s, got = decide(s, step.happened, ms(step.at))
				require.Equal(t, step.want, got, "step %d, at %d ms", i+1, step.at)
			}
		})
	}
}
