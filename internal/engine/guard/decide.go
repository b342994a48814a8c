package guard

import (
	"errors"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

// A kind is what a call is for. All kinds follow the same rules, but for the exceptions that each constant lists.
type kind uint8

const (
	// An ordinary call is one whose failure may lead to fallback IDs.
	ordinary kind = iota
	// A call on a failingRow does not wait for the row's lock, since its callers are falling back already.
	failingRow
	// A setup call creates or looks up something new. No fallback ID depends on it,
	// so a missing right or table ends it at once.
	setup
	// A probe asks whether the database works. It needs no place in the gate, starts no further
	// probe, and so starts no outage either.
	probe
	// A fence needs no place in the gate, and may take as long as the server keeps answering probes.
	fence
)

func (k kind) isGated() bool { return k != probe && k != fence }

// maxFences stops the fencing at an address that leads to one server after another.
const maxFences = 3

// patience is the timeouts that a patient probe waits. When a fleet starts at once, the server takes seconds to greet the last process.
const patience = 4

// A state is all that [decide] remembers of a call.
type state struct {
	kind    kind
	timeout time.Duration
	// once ends the call at its first failure, but for a second look at a locked row.
	once bool
	// opening marks a process's first probe, which a wrong password ends at once.
	// If patient, it waits several timeouts for a silent server.
	opening, patient bool

	// since is when the timeout began: at the first attempt, or at the last sign of progress.
	since time.Time
	// probedAt is when the call asked for a probe, or zero if it has not since the timeout last began.
	probedAt time.Time
	// sentAt is when the attempt in flight was sent, or zero. The next is due at sendAt.
	sentAt, sendAt time.Time

	failures, fences int
	// connected is set once the call has had to wait for a new connection, and got it.
	connected bool
	// silences counts the attempts that were cancelled for want of an answer.
	silences int
	// locks counts the attempts that have found the row locked since it last moved.
	// The row has been watched for movement from watchedSince.
	locks        int
	watchedSince time.Time
	// inDemand says that the row was last seen locked, but moving.
	inDemand bool
}

// An outcome is what has happened since the last decision. The zero outcome says that only time has passed.
type outcome struct {
	// ended says that the attempt in flight has returned err.
	ended bool
	err   error
	look  look

	// connectedAt is when a new connection was last opened for this call, or zero.
	connectedAt time.Time
	// aliveAt is when any call of the process last showed that the database works.
	aliveAt time.Time
	// fenced says that a fence has begun since the call did, so its failures may come of the fence's locks.
	fenced bool
}

// A look is what an attempt saw when it read its row first, found it locked, and so sent nothing.
type look uint8

const (
	noLook    look = iota
	firstLook      // there is no earlier counter to compare with
	unmoved
	moved
)

// A verb is what the loop does next.
type verb uint8

const (
	wait      verb = iota // for the attempt in flight to end, but no longer than until
	send                  // an attempt, which reads the row first if peek is set
	sendProbe             // beside the call
	cancel                // the attempt in flight
	restart               // once any fence is over
	report                // to the health monitor that the timeout has passed, and go on
	fail                  // report, and return the failure
	finish                // return the last attempt's result
)

// An action is the result of [decide].
type action struct {
	verb  verb
	until time.Time
	peek  bool
}

// decide holds all rules for repeating a call. With the default timeout of 2 s:
//
//	0 s    The first attempt. Any that fails is repeated, with backoff.
//	1 s    No answer yet, so a probe goes out.
//	2 s    The call fails. If the probe has not passed either, the database is down.
//	2.5 s  If the probe has passed, an attempt in flight gets until now to end.
//	3 s    And a row that it found locked is watched until now.
//
// Progress starts the timeout again: see [state.withOutcome].
func decide(s state, o outcome, now time.Time) (state, action) {
	switch {
	case s.isSettledBy(o):
		return s, action{verb: finish}
	case s.needsFence(o):
		s.fences++
		return s, action{verb: restart}
	}

	s = s.withOutcome(o, now)
	deadline, probeDue := s.deadline(o), s.since.Add(s.timeout/2)
	inFlight, overdue := !s.sentAt.IsZero(), !now.Before(deadline)
	switch {
	// First, whether the attempt that has just failed was the last.
	case o.ended && overdue && !s.repeatsSilence(o):
		return s, action{verb: fail}
	case s.hasTriedEnough(o):
		return s, action{verb: finish}

	// Then, whatever is due.
	case s.awaitsProbe() && !now.Before(probeDue):
		s.probedAt = now
		return s, action{verb: sendProbe}
	case inFlight && overdue && s.kind == fence:
		s.since, s.probedAt = now, time.Time{}
		return s, action{verb: report}
	case inFlight && overdue:
		return s, action{verb: cancel}
	case !inFlight && (overdue || !now.Before(s.sendAt)):
		s.sentAt = now
		return s, action{verb: send, peek: s.suspectsLock()}
	}

	// A commit by another call moves the deadline, and does not wake this one.
	until := earliest(deadline, now.Add(s.timeout/4))
	if s.awaitsProbe() {
		until = earliest(until, probeDue)
	}
	if !inFlight {
		until = earliest(until, s.sendAt)
	}
	return s, action{verb: wait, until: until}
}

// isSettledBy reports whether an attempt's result goes to the caller, since repeating would not change it.
func (s state) isSettledBy(o outcome) bool {
	switch class := store.Classify(o.err); {
	case !o.ended:
		return false
	case errors.Is(o.err, store.ErrOtherServer):
		return s.kind == probe || s.once // their callers see to the fence
	case class == store.NeedsPerson:
		// A denied login leaves the connections that are open, and one of those may come free.
		return s.opening || s.kind == setup && !errors.Is(o.err, store.ErrConnectionDenied)
	default:
		return class == store.Answer
	}
}

func (s state) needsFence(o outcome) bool {
	return s.kind.isGated() && s.fences < maxFences && (o.fenced || errors.Is(o.err, store.ErrOtherServer))
}

// hasTriedEnough reports whether a call that does not wait out the timeout is over.
// Such a call still takes a second look at a locked row, which shows whether the row is moving.
func (s state) hasTriedEnough(o outcome) bool {
	if s.locks > 1 {
		return s.once || s.kind == failingRow
	}
	return s.once && o.ended && o.look == noLook && !errors.Is(o.err, store.ErrFencing)
}

// awaitsProbe reports whether the call has yet to ask for a probe.
func (s state) awaitsProbe() bool { return s.kind != probe && s.probedAt.IsZero() }

// suspectsLock reports whether the next attempt should read its row first. A call
// must queue for a row that is in demand, or it would never get its turn.
func (s state) suspectsLock() bool {
	return !s.inDemand && (s.kind == failingRow || s.locks+s.silences > 0)
}

// afresh returns the state in which a call begins again, after a fence or an outage.
func (s state) afresh() state {
	return state{kind: s.kind, timeout: s.timeout, once: s.once, fences: s.fences}
}

// withOutcome takes an outcome into the state, and starts the timeout again on progress.
func (s state) withOutcome(o outcome, now time.Time) state {
	if s.since.IsZero() {
		s.since = now
	}
	// A dial takes several round trips, so on a slow network it would leave the statement no time.
	if !s.connected && !o.connectedAt.IsZero() {
		s.connected = true
		s = s.withProgress(o.connectedAt)
	}
	if !o.ended {
		return s
	}
	s.sentAt, s.sendAt, s.inDemand = time.Time{}, now.Add(backoff(o, s.failures)), o.look == moved
	s.failures++
	switch {
	case o.look == moved, errors.Is(o.err, store.ErrFencing), s.kind == fence && s.failures == 1:
		// Others are getting through, so this call's turn will come. A fence may have run for long before it failed.
		s = s.withProgress(now)
	case errors.Is(o.err, store.ErrConnectionDenied):
		s = s.withProgress(o.aliveAt) // the connections that are open serve other calls
	case isSilence(o.err):
		s.silences++
	case errors.Is(o.err, store.ErrLocked):
		if s.locks++; s.locks == 1 || o.look == firstLook {
			s.watchedSince = now
		}
	}
	return s
}

func (s state) withProgress(at time.Time) state {
	if at.After(s.since) {
		s.since, s.probedAt, s.locks, s.silences = at, time.Time{}, 0, 0
	}
	return s
}

// isAlive reports whether the database has been seen to work since the call asked for a probe.
func (s state) isAlive(o outcome) bool { return !s.probedAt.IsZero() && !o.aliveAt.Before(s.probedAt) }

// repeatsSilence reports whether a cancelled attempt gets one more, though the time is
// up. While the database works, the fault may lie with that one connection.
func (s state) repeatsSilence(o outcome) bool {
	return s.silences == 1 && s.isAlive(o) && (!o.ended || isSilence(o.err))
}

// deadline returns when the attempt in flight is cancelled or, if there is none, when the
// call gives up. That is a timeout after the last progress, or later in these cases.
func (s state) deadline(o outcome) time.Time {
	quarter, inFlight := s.timeout/4, !s.sentAt.IsZero()
	deadline := s.since.Add(s.timeout)
	switch {
	case s.patient && inFlight:
		deadline = s.since.Add(patience * s.timeout)
	case s.kind == probe:
		// A probe has no probe of its own to wait for.
	case s.awaitsProbe():
		// No call fails before it has asked for a probe, even if this process was paused past the timeout.
		return never
	case !s.isAlive(o):
		// Failing now starts an outage. So the probe must have had its time, and all calls must have failed for the whole timeout.
		deadline = latest(deadline, s.probedAt.Add(s.timeout/2), o.aliveAt.Add(s.timeout))
	case !inFlight:
		// The database works, so a row that was found locked late is watched for a while.
		deadline = latest(deadline, s.watchedSince.Add(quarter))
	case s.repeatsSilence(o):
		// The repeat of a silent attempt gets as long as the first did.
		deadline = s.sentAt.Add(s.timeout + quarter)
	default:
		// The attempt is probably in a lock wait of one second, which MySQL often takes two to end.
		deadline = deadline.Add(quarter)
	}
	// Cancelling costs a connection, so even the last attempt gets some time.
	return latest(deadline, s.sentAt.Add(quarter))
}

// backoff returns the pause after a call's failure, given how many came before.
func backoff(o outcome, failures int) time.Duration {
	first, longest := 125*time.Millisecond, time.Second // each attempt dials
	switch {
	case errors.Is(o.err, store.ErrConflict):
		first, longest = time.Millisecond, 5*time.Millisecond // the winner needs one commit
	case failures == 0 && o.look == noLook:
		return 0 // a new connection, or a look at the row, is often enough
	case errors.Is(o.err, store.ErrLocked):
		first, longest = 25*time.Millisecond, 200*time.Millisecond
	}
	return min(longest, first<<min(max(failures-1, 0), 10))
}

var never = time.Unix(1<<40, 0)

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
