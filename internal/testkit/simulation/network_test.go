package simulation

import (
	"context"
	"errors"
	"time"

	"github.com/idalloc/idalloc/internal/store/memstore"
)

// A fate is what becomes of one call.
type fate string

const (
	answered    fate = "answered"
	refused     fate = "refused calls"
	lostRequest fate = "lost requests"
	lostReply   fate = "lost replies"
	late        fate = "late calls"     // the caller gives up, and then it arrives
	repeated    fate = "repeated calls" // it is answered, and arrives again later
	doubled     fate = "doubled calls"  // it arrives twice, and the second is answered
	slow        fate = "slow calls"
	frozen      fate = "frozen calls" // the reply is acted on long after its deadline
	stale       fate = "stale reads"
	unwritable  fate = "refused writes"
)

// Weather is the fates that a host's calls meet, all equally likely.
type weather struct {
	name  string
	fates []fate
	cut   bool // no call gets through
}

var (
	fair     = weather{name: "fair", fates: []fate{answered}}
	refusing = weather{name: "refusing", fates: []fate{refused}, cut: true}
	silent   = weather{name: "silent", fates: []fate{lostRequest}, cut: true}
	deaf     = weather{name: "deaf", fates: []fate{lostReply}, cut: true}
	lossy    = weather{name: "lossy", fates: []fate{answered, answered, answered, answered, refused, lostRequest, lostReply, lostReply, late, late}}
	echoing  = weather{name: "echoing", fates: []fate{answered, answered, repeated, doubled}}
	sluggish = weather{name: "sluggish", fates: []fate{answered, answered, slow, slow, slow, frozen}}
	lagging  = weather{name: "lagging", fates: []fate{answered, stale}}
	readOnly = weather{name: "read-only", fates: []fate{unwritable}}
	stormy   = weather{name: "stormy", fates: []fate{answered, answered, answered, refused, lostRequest, lostReply, late, repeated, doubled, slow, frozen, stale}}
)

// probesPerCut is how many probes fail before the next hangs until the weather
// turns. Hours of probes, one a second, would take most of a schedule's time.
const probesPerCut = 4

var errConnection = errors.New("the connection broke")

type callKind int

const (
	probe callKind = iota
	read
	write
)

// A request runs on a database, under the world's lock. deliver runs only if
// the reply reaches the process.
type request func(db *memstore.Store) (deliver func(), err error)

// A journey is the chance part of a call.
type journey struct {
	fate        fate
	there, back time.Duration
	delay       time.Duration // of a late or repeated arrival, or of a frozen reply
	reset       bool          // a loss shows at once, and not as silence
	hangs       bool
	turn        <-chan struct{} // closed when the weather changes
}

func (p *process) plan(kind callKind) journey {
	d, h := p.dice, p.host
	j := journey{
		fate: pick(d, h.weather.fates...), turn: h.turn,
		delay: d.span(time.Millisecond, 10*time.Minute), reset: !h.weather.cut && d.oneIn(2),
	}
	switch {
	case p.crashed:
		j.fate = refused
	case j.fate == slow:
		j.there, j.back = d.span(time.Millisecond, 2*time.Second), d.span(time.Millisecond, 2*time.Second)
	case j.fate == stale && (kind != read || p.world.staleCopy == nil), j.fate == unwritable && kind != write:
		j.fate = answered
	case d.oneIn(2):
		j.back = d.span(100*time.Microsecond, slowestFairReply)
	}
	if !h.weather.cut {
		p.failedProbes = 0
	} else if kind == probe {
		p.failedProbes++
		j.hangs = p.failedProbes > probesPerCut
	}
	p.world.tally[string(j.fate)]++
	return j
}

// call takes a request to the database and its reply back, as the weather allows.
func (p *process) call(ctx context.Context, kind callKind, run request) error {
	w := p.world
	var j journey
	var busy error
	w.locked(func() { j, busy = p.plan(kind), p.turnAway() })
	if j.fate == answered && busy != nil {
		return busy
	}
	if kind != probe {
		defer p.inFlight()()
	}
	if j.fate != answered && j.fate != repeated && j.fate != doubled {
		defer p.faulty()()
	}
	var deliver func()
	var err error
	arrive := func() {
		w.locked(func() {
			if j.fate == stale {
				deliver, err = run(w.staleCopy)
			} else {
				deliver, err = run(w.db)
			}
		})
	}
	arriveAfter := func(delay time.Duration) {
		if kind == write {
			time.AfterFunc(delay, func() { w.locked(func() { _, _ = run(w.db) }) })
		}
	}

	if j.hangs {
		p.freeze(year, j.turn)
		return errConnection
	}
	switch j.fate {
	case refused, unwritable:
		return errConnection
	case lostRequest:
		return j.lose(ctx)
	case lostReply:
		arrive()
		return j.lose(ctx)
	case late:
		defer arriveAfter(j.delay)
		return j.lose(ctx)
	case repeated:
		arriveAfter(j.delay)
	case doubled:
		arrive()
	}
	if !sleep(ctx, j.there) {
		arriveAfter(j.there)
		return ctx.Err()
	}
	arrive()
	if j.fate == frozen {
		p.freeze(j.delay, j.turn)
	} else if !sleep(ctx, j.back) {
		return ctx.Err()
	}
	w.locked(func() {
		if p.crashed {
			err = errConnection
		} else if err == nil {
			deliver()
		}
	})
	return err
}

func (j journey) lose(ctx context.Context) error {
	if j.reset || sleep(ctx, 5*time.Second) {
		return errConnection
	}
	return ctx.Err()
}

// freeze ignores the call's deadline, as a goroutine that is not scheduled does.
func (p *process) freeze(d time.Duration, turn <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-turn:
	case <-p.leaving:
	}
}

func sleep(ctx context.Context, d time.Duration) (finished bool) {
	if d == 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
