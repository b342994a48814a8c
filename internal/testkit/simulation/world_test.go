package simulation

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

const (
	day        = 24 * time.Hour
	year       = 365 * day
	eventsKept = 60
)

// openingTime is what the database's clock reads at first.
var openingTime = time.Date(2030, time.June, 30, 23, 59, 0, 0, time.UTC)

// A world is one database, the hosts that use it, and the books on both. One
// goroutine drives it, and only that one uses dice.
type world struct {
	dice    dice
	began   time.Time
	running sync.WaitGroup
	hosts   []*host
	names   []string // of the sequences

	mu        sync.Mutex // never held while time passes
	db        *memstore.Store
	staleCopy *memstore.Store // answers stale reads; may be nil
	// replica holds the states that a lagging replica may be at, oldest first.
	replica []memstore.State
	boots   int
	demoted boot // the server before this one, which still runs
	// fenceIsDue says that writes may have been lost since the last fence, for all that a process can know.
	fenceIsDue bool
	changedAt  [2]time.Time // the last two changes of identity
	flappedAt  time.Time
	locks      map[string]spell
	trigger    bool // an UPDATE trigger hides the answer of an advance
	numbers    map[string]*numberBook
	leases     leaseBook
	tally      tally
	events     []event
	violation  error
}

type event struct {
	at     time.Duration
	format string
	args   []any
}

// A tally counts what happened, to show that the schedules reach it.
type tally map[string]int

// simulate runs script in a new world, on fake time, and returns the first
// violation that the books found.
func simulate(t *testing.T, seed uint64, workers int, script func(*world)) (counts tally, violation error) {
	faketime.Test(t, func(*testing.T) {
		w := &world{
			dice: newDice(seed), began: time.Now(), db: memstore.New(seed),
			numbers: map[string]*numberBook{}, leases: newLeaseBook(), tally: tally{}, locks: map[string]spell{},
		}
		w.db.Edit(func(s *memstore.State) { s.Workers, s.ClockSkew = s.Workers[:workers], time.Until(openingTime) })
		w.db.Edit(func(s *memstore.State) { s.Server.AnsweringBoot = "the first boot" })
		defer func() {
			for _, h := range w.hosts {
				h.crash()
			}
			w.running.Wait()
			w.locked(func() { counts, violation = w.tally, w.violation })
		}()
		script(w)
	})
	return counts, violation
}

func (w *world) locked(work func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	work()
}

func (w *world) failed() (failed bool) {
	w.locked(func() { failed = w.violation != nil })
	return failed
}

// record, violate and the books' methods need mu.
func (w *world) record(format string, args ...any) {
	if len(w.events) == 2*eventsKept {
		w.events = append(w.events[:0], w.events[eventsKept:]...)
	}
	w.events = append(w.events, event{time.Since(w.began), format, args})
}

func (w *world) violate(err error) {
	if err == nil || w.violation != nil {
		return
	}
	var history strings.Builder
	for _, e := range w.events {
		fmt.Fprintf(&history, "\n%16s  %s", e.at.Round(time.Microsecond), fmt.Sprintf(e.format, e.args...))
	}
	w.violation = fmt.Errorf("at %s: %w\nthe events before it:%s", time.Since(w.began), err, &history)
}

// state returns a copy of the database. It needs mu.
func (w *world) state() (state memstore.State) {
	w.db.Edit(func(s *memstore.State) { state = s.Clone() })
	return state
}

// row needs mu.
func (w *world) row(name string) (row sequence.Row) {
	w.db.Edit(func(s *memstore.State) { row = s.Rows[name] })
	return row
}

func (w *world) create(row sequence.Row) {
	row.HadFallback = row.SharesIDSpace()
	w.names = append(w.names, row.Name)
	w.locked(func() {
		w.db.Put(row)
		w.numbers[row.Name] = newNumberBook(row)
		w.record("create %+v", row)
	})
}

// fence needs mu.
func (w *world) fence(fence store.Fence) bool {
	before := w.state()
	applied, err := w.db.Fence(context.Background(), fence)
	w.violate(err)
	if applied {
		for name, row := range before.Rows {
			w.violate(checkCycleMoved(row, w.row(name), fence.Skip))
		}
		if !w.fenceIsDue && !fence.Manual && fence.Rewound.ID == 0 {
			w.violate(errNeedlessFence)
		}
		w.fenceIsDue = false
		w.tally["fences"]++
		w.record("fence %+v", fence)
	}
	w.replicate()
	return applied
}

type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 1))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// span is as likely to be of one order of magnitude as of another.
func (d dice) span(least, most time.Duration) time.Duration {
	return time.Duration(float64(least) * math.Pow(float64(most)/float64(least), d.Float64()))
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }
