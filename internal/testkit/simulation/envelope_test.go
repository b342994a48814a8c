package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/snowflake"
)

// A loss is a failover that does not ask whether it is inside the envelope.
type loss struct {
	row   func(*sequence.Row)
	first func(*world) // happens before all else
	// kept and lost are processes that start, draw and crash, before and after
	// the replica stops. All take the one worker.
	kept, lost int
	draws      int
	// meanwhile happens before the lost processes, and promoted edits the replica.
	meanwhile func(*world)
	promoted  func(*memstore.State)
	// afterwards happens on the promoted server, before the last process starts.
	afterwards func(*world)
}

func (l loss) script(t *testing.T) func(*world) {
	return func(w *world) {
		row := ordersRow()
		if l.row != nil {
			l.row(&row)
		}
		w.create(row)
		live := func(processes, draws int) {
			for range processes {
				h := w.addHost(false)
				h.startAndWait().mustDraw(t, max(1, draws))
				h.process.mustStamp(t, snowflake.Snowflake, 1)
				h.crash()
			}
		}
		if l.first != nil {
			l.first(w)
		}
		live(l.kept, 1)
		var replica memstore.State
		w.locked(func() { replica = w.state() })
		if l.meanwhile != nil {
			l.meanwhile(w)
		}
		live(l.lost, l.draws)
		if l.promoted != nil {
			l.promoted(&replica)
		}
		w.locked(func() { w.promote(replica) })
		if l.afterwards != nil {
			l.afterwards(w)
		}
		live(1, 1)
	}
}

func gapOf(n int64) func(*sequence.Row) {
	return func(row *sequence.Row) { row.FailoverGap = sequence.Int(n) }
}

func clockBehind(by time.Duration) func(*memstore.State) {
	return func(s *memstore.State) { s.ClockSkew -= by }
}

// aLiveHolder renews the worker until the failover.
func aLiveHolder(w *world) { w.addHost(false).startAndWait() }

func wait(d time.Duration) func(*world) { return func(*world) { time.Sleep(d) } }

func raiseBound(w *world) {
	w.alter(orders, func(row *sequence.Row) { row.MaxValue = sequence.Int(1000) })
}

func createAgain(w *world) {
	w.locked(func() {
		w.fence(store.Fence{})
		w.db.Put(ordersRow())
	})
}

// takeOldName makes the failover a restore, or a failback to a primary that never caught up.
func takeOldName(w *world) {
	w.db.Edit(func(s *memstore.State) { s.Server.Answering = s.Server.LastWritten })
}

// Each case beyond the envelope also shows that the books can fail.
func TestTheEdgesOfTheEnvelope(t *testing.T) {
	bounded := func(row *sequence.Row) { row.MaxValue = sequence.Int(10_000) }
	for name, c := range map[string]struct {
		loss
		want error
	}{
		// Ninety numbers drawn leave a hundred reserved.
		"as many numbers as the gap":  {loss{row: gapOf(100), lost: 1, draws: 90}, nil},
		"over twice the gap":          {loss{row: gapOf(49), lost: 1, draws: 90}, errOverlap},
		"1% of a bounded sequence":    {loss{row: bounded, lost: 1, draws: 90}, nil},
		"2.1% of a bounded sequence":  {loss{row: bounded, lost: 1, draws: 200}, errOverlap},
		"three takes of a live lease": {loss{kept: 1, lost: 3}, nil},
		"four takes of a live lease":  {loss{kept: 1, lost: 4}, errOverlap},
		"one take of a free worker":   {loss{lost: 1}, nil},
		"two takes of a free worker":  {loss{lost: 2}, errOverlap},
		"a clock 9 minutes behind":    {loss{lost: 1, promoted: clockBehind(9 * time.Minute)}, nil},
		"a clock 11 minutes behind":   {loss{lost: 1, promoted: clockBehind(11 * time.Minute)}, errOverlap},
		"one take of a live lease, with 49 minutes of lag": {
			loss{first: aLiveHolder, meanwhile: wait(49 * time.Minute), lost: 1}, nil},
		"one take of a live lease, with 52 minutes of lag": {
			loss{first: aLiveHolder, meanwhile: wait(52 * time.Minute), lost: 1}, errOverlap},
		"a lost rise of max_value that is made again": {
			loss{row: func(row *sequence.Row) { row.MaxValue, row.FailoverGap = sequence.Int(20), sequence.Int(500) },
				meanwhile: raiseBound, lost: 1, draws: 50, afterwards: raiseBound}, errOverlap},
		"a lost sequence that is created again": {
			loss{lost: 1, promoted: func(s *memstore.State) { delete(s.Rows, orders) }, afterwards: createAgain}, errOverlap},
		"a server that goes back under its own name": {
			loss{lost: 1, afterwards: takeOldName}, errOverlap},
		"the fence switched off": {
			loss{kept: 1, lost: 1, promoted: func(s *memstore.State) { s.Server.FenceEnabled = false }}, errOverlap},
		"a lost fence": {
			loss{lost: 1, meanwhile: func(w *world) { w.locked(func() { w.fence(store.Fence{Manual: true}) }) }}, errOverlap},
	} {
		t.Run(name, func(t *testing.T) {
			_, violation := simulate(t, *firstSeed, 1, c.script(t))
			assert.ErrorIs(t, violation, c.want)
		})
	}
}

// Two fences from one state land at most 10^11 apart, so the thousand numbers
// here meet about once in 10^8 runs.
func TestAFenceThatIsLostAndRepeatedLandsElsewhere(t *testing.T) {
	play(t, 1, func(w *world) {
		w.create(sequence.NewRow(orders))
		var replica memstore.State
		w.locked(func() { replica = w.state() })
		for range 2 {
			w.locked(func() { w.promote(replica) })
			h := w.addHost(false, withoutLease)
			assert.Greater(t, h.startAndWait().mustDraw(t, 1), int64(100_000_000_000))
			h.crash()
		}
	})
}
