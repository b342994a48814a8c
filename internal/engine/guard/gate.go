package guard

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

const (
	// places leaves one of the store's connections to the probe.
	places     = store.MaxConnections - 1
	mainPlaces = places - 2
	// stallTime is how long the main places may all be held before their calls are
	// taken to be waiting for locks.
	stallTime = 100 * time.Millisecond
	// narrowFor is how long the gate keeps to the connections that a server has allowed.
	narrowFor = time.Minute
)

// A gate limits the calls in flight, and so the connections. Calls enter in their order.
//
// MySQL's shortest lock wait is a second, so 64 rows that an admin has locked would
// hold up every other sequence for ten seconds. Therefore only calls in the main places
// may wait for a lock. The spare places open once those have stalled, to calls
// that first make sure that their row is free, or that others are moving it.
type gate struct {
	mu          sync.Mutex
	line        list.List // of *place
	main, spare int       // places held
	// mainTakenAt is when a main place was last taken.
	mainTakenAt time.Time
	stallTimer  *time.Timer
	// Until narrowUntil there are only narrowTo places.
	narrowTo    int
	narrowUntil time.Time
}

// A place is one call's, in line or inside.
type place struct {
	mainOnly bool
	admitted chan struct{}
	// These are set before admitted is closed.
	isSpare     bool
	mustNotWait bool // for a lock
}

// enter returns nil if either context ends first. With mainOnly, it takes no spare place.
func (g *gate) enter(caller, scope context.Context, mainOnly bool) *place {
	p := &place{mainOnly: mainOnly, admitted: make(chan struct{})}
	g.mu.Lock()
	inLine := g.line.PushBack(p)
	g.admit()
	g.mu.Unlock()
	select {
	case <-p.admitted:
		return p
	case <-caller.Done():
	case <-scope.Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	select {
	case <-p.admitted:
		g.release(p)
	default:
		g.line.Remove(inLine)
	}
	return nil
}

func (g *gate) leave(p *place) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.release(p)
}

func (g *gate) release(p *place) {
	if p.isSpare {
		g.spare--
	} else {
		g.main--
	}
	g.admit()
}

// narrow is for a call inside whose connection the server has denied. Calls then share
// those that the others hold. It reports whether there are others, to whom this call must give way.
func (g *gate) narrow() (giveWay bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	others := g.main + g.spare - 1
	g.narrowTo, g.narrowUntil = max(1, min(others, g.size())), time.Now().Add(narrowFor)
	return others > 0
}

func (g *gate) size() int {
	if time.Now().Before(g.narrowUntil) {
		return g.narrowTo
	}
	return places
}

// admit lets in from the line whom it can. It needs mu.
func (g *gate) admit() {
	size := g.size()
	for next := g.line.Front(); next != nil && g.main+g.spare < size; {
		inLine, p := next, next.Value.(*place)
		next = next.Next()
		switch untilStall := stallTime - time.Since(g.mainTakenAt); {
		case g.main < min(mainPlaces, max(1, size-1)):
			g.main, g.mainTakenAt = g.main+1, time.Now()
		case untilStall > 0:
			g.admitAfter(untilStall)
			return
		case p.mainOnly:
			continue
		default:
			g.spare, p.isSpare = g.spare+1, true
		}
		// In a narrowed gate, any connection may be the only one.
		p.mustNotWait = p.isSpare || size < places
		g.line.Remove(inLine)
		close(p.admitted)
	}
}

func (g *gate) admitAfter(delay time.Duration) {
	if g.stallTimer != nil {
		g.stallTimer.Reset(delay)
		return
	}
	g.stallTimer = time.AfterFunc(delay, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.admit()
	})
}
