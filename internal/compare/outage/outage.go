// Package outage rehearses the loss of the database: processes draw IDs at a steady rate while
// their own link to it is cut and then restored. The server is left alone.
package outage

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/internal/sequence"
)

// RecoveryLimit is how long a rehearsal waits for numbers to come back.
const RecoveryLimit = 15 * time.Second

// Plan is one rehearsal.
type Plan struct {
	Fallback  sequence.Fallback `json:"fallback"`
	Processes int               `json:"processes"`
	// ProcessRate is the calls a second that each process makes.
	ProcessRate int   `json:"process_rate"`
	Step        int64 `json:"step"`
	// The link is cut after Before, and for Down. The run ends After every process is back on numbers.
	Before time.Duration `json:"before_ns"`
	Down   time.Duration `json:"down_ns"`
	After  time.Duration `json:"after_ns"`
	// Tick is the length of one entry of the timeline. It divides Before and Down.
	Tick time.Duration `json:"tick_ns"`
}

// Drill is the plan that people watch: the buffers last for about a third of the cut.
func Drill(fallback sequence.Fallback) Plan {
	return Plan{
		Fallback: fallback, Processes: 4, ProcessRate: 250, Step: 500,
		Before: 3 * time.Second, Down: 8 * time.Second, After: 2 * time.Second, Tick: time.Second,
	}
}

// Counts sorts calls by what they returned.
type Counts struct {
	Numbers     int64 `json:"numbers"`
	Snowflakes  int64 `json:"snowflakes"`
	FailedCalls int64 `json:"failed_calls"`
}

// Tick is one stretch of the timeline.
type Tick struct {
	// Seconds is when it ended.
	Seconds float64 `json:"seconds"`
	Cut     bool    `json:"cut"`
	Counts
	// LastID is the latest ID that the first process got in it, if it got any.
	LastID int64 `json:"last_id,string,omitzero"`
}

// Result is the outcome of a rehearsal.
type Result struct {
	Plan Plan `json:"plan"`
	Counts
	Duplicates int64 `json:"duplicates"`
	// LongestStallMS is the longest that any call took.
	LongestStallMS float64 `json:"longest_stall_ms"`
	// BufferedSeconds runs from the cut to the first call that got no number. It is null if all got one.
	BufferedSeconds *float64 `json:"buffered_seconds"`
	// RecoverySeconds runs from the link's return until every process had numbers again. It is null if one never had.
	RecoverySeconds *float64 `json:"recovery_seconds"`
	FirstError      string   `json:"first_error,omitempty"`
	Timeline        []Tick   `json:"timeline"`
}

// Err is nil if every call got an ID of its own and numbers came back, and otherwise says what went wrong.
func (r Result) Err() error {
	switch {
	case r.Duplicates > 0:
		return fmt.Errorf("%d IDs were duplicates", r.Duplicates)
	case r.FailedCalls > 0:
		return fmt.Errorf("%d calls failed, the first with: %s", r.FailedCalls, r.FirstError)
	case r.RecoverySeconds == nil:
		return fmt.Errorf("numbers were not back %s after the link was", RecoveryLimit)
	}
	return nil
}

// Run rehearses the plan, and shows each tick to observe as it ends.
func Run(ctx context.Context, db *scratch.DB, plan Plan, observe func(Tick)) (_ Result, err error) {
	l := new(netfault.Link)
	fleet, err := contender.WithFallback(plan.Fallback).At(plan.Step).Start(ctx, db, l, plan.Processes)
	if err != nil {
		return Result{}, err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	return rehearse(ctx, l, fleet.Sources, plan, observe)
}

func rehearse(ctx context.Context, l *netfault.Link, sources []contender.Source, plan Plan, observe func(Tick)) (Result, error) {
	defer l.Restore()
	record := newRecorder(plan)
	start := time.Now()
	calling, stop := context.WithCancel(ctx)
	var callers sync.WaitGroup
	for process, source := range sources {
		callers.Go(func() {
			interval := time.Second / time.Duration(plan.ProcessRate)
			for due := start.Add(interval / 2); sleepUntil(calling, due); due = due.Add(interval) {
				called := time.Now()
				id, err := source(calling)
				if err == nil || calling.Err() == nil {
					record.call(process, id, err, time.Since(called))
				}
			}
		})
	}
	back := plan.Before + plan.Down
	for at := plan.Tick; sleepUntil(ctx, start.Add(at)); at += plan.Tick {
		tick := record.tick(at, l.Err() != nil)
		switch at {
		case plan.Before:
			record.markCut()
			l.Cut()
		case back:
			record.markRestored()
			l.Restore()
		}
		observe(tick)
		if recovery, ok := record.recovery(); ok && at >= back+recovery+plan.After || at >= back+RecoveryLimit {
			break
		}
	}
	stop()
	callers.Wait()
	return record.finish(), ctx.Err()
}

// sleepUntil reports whether t came before ctx ended.
func sleepUntil(ctx context.Context, t time.Time) bool {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(t)):
	}
	return ctx.Err() == nil
}
