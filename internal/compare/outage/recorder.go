package outage

import (
	"sync"
	"time"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/sequence"
)

// recorder turns the calls of all processes into a Result.
type recorder struct {
	mu      sync.Mutex
	result  Result
	current Tick
	seen    ledger.Ledger

	cutAt, restoredAt time.Time
	// backAt is when each process's present run of numbers began, if that was after the link's return.
	backAt []time.Time
}

func newRecorder(plan Plan) *recorder {
	return &recorder{result: Result{Plan: plan}, backAt: make([]time.Time, plan.Processes)}
}

func (r *recorder) call(process int, id ledger.ID, err error, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.result.LongestStallMS = max(r.result.LongestStallMS, took.Seconds()*1000)
	if err == nil {
		r.seen.Add(id)
		if process == 0 {
			r.current.LastID = int64(id.Low)
		}
	}
	switch {
	case err != nil:
		r.current.FailedCalls++
		r.result.FailedCalls++
		if r.result.FirstError == "" {
			r.result.FirstError = err.Error()
		}
	case id.Low >= sequence.FallbackFloor:
		r.current.Snowflakes++
		r.result.Snowflakes++
	default:
		r.current.Numbers++
		r.result.Numbers++
		if !r.restoredAt.IsZero() && r.backAt[process].IsZero() {
			r.backAt[process] = time.Now()
		}
		return
	}
	r.backAt[process] = time.Time{}
	if !r.cutAt.IsZero() && r.result.BufferedSeconds == nil {
		r.result.BufferedSeconds = new(time.Since(r.cutAt).Seconds())
	}
}

// tick ends the current tick.
func (r *recorder) tick(at time.Duration, cut bool) Tick {
	r.mu.Lock()
	defer r.mu.Unlock()
	tick := r.current
	tick.Seconds, tick.Cut = at.Seconds(), cut
	r.result.Timeline = append(r.result.Timeline, tick)
	r.current = Tick{}
	return tick
}

func (r *recorder) markCut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cutAt = time.Now()
}

func (r *recorder) markRestored() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.restoredAt = time.Now()
}

// recovery is how long after the link's return the slowest process was back on numbers, if all are.
func (r *recorder) recovery() (time.Duration, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var slowest time.Duration
	for _, at := range r.backAt {
		if at.IsZero() {
			return 0, false
		}
		slowest = max(slowest, at.Sub(r.restoredAt))
	}
	return slowest, true
}

// finish is called once the callers have stopped.
func (r *recorder) finish() Result {
	if recovery, ok := r.recovery(); ok {
		r.result.RecoverySeconds = new(recovery.Seconds())
	}
	r.result.Duplicates = ledger.Check(&r.seen).Duplicates
	return r.result
}
