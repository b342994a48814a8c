package service

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

const (
	// failureShownFor keeps a sequence that nobody asks for any more from failing for ever.
	failureShownFor = 2 * time.Minute
	// unavailableShownFor is for a failure such as a broken connection, whose end no check can see.
	unavailableShownFor = 10 * time.Second
)

// A tally counts the requests for one sequence or series, whichever way they draw.
type tally struct {
	subject
	// numbers leaves out what came from a sequence's buffer, which the allocator counts.
	numbers  atomic.Int64
	failures atomic.Int64
	latest   atomic.Pointer[failure] // nil once it is known to be over
}

// A subject is what a tally counts. A series may have a sequence's name.
type subject struct {
	name     string
	isSeries bool
}

// subjectOf counts the row of a series' period as the series.
func subjectOf(row string) subject {
	if name, _ := series.SplitRowName(row); name != "" {
		return subject{name, true}
	}
	return subject{row, false}
}

func (s subject) folded() subject { return subject{sequence.FoldName(s.name), s.isSeries} }

// A failure is how a request has failed.
type failure struct {
	Failure
	at       time.Time
	inOutage bool
	// row is set if the request went to that row, past the buffer. A draw from the buffer
	// then says nothing of whether the failure is over.
	row string
}

// tallies has a tally for each name that is known to exist.
type tallies struct {
	databaseUp func() bool
	// failures includes the requests for names that could not be looked up.
	failures atomic.Int64

	mu        sync.RWMutex
	bySubject map[subject]*tally // folded
}

func (ts *tallies) find(of subject) *tally {
	ts.mu.RLock()
	defer ts.mu.RUnlock()
	return ts.bySubject[of.folded()]
}

func (ts *tallies) add(of subject) *tally {
	if t := ts.find(of); t != nil {
		return t
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.bySubject[of.folded()] == nil {
		ts.bySubject[of.folded()] = &tally{subject: of}
	}
	return ts.bySubject[of.folded()]
}

func (ts *tallies) list() []*tally {
	ts.mu.RLock()
	defer ts.mu.RUnlock()
	return slices.Collect(maps.Values(ts.bySubject))
}

// note counts the outcome of a request, and returns err. t is nil for a name that is not
// known to exist, and row is as in [failure].
func (ts *tallies) note(t *tally, row string, err error) error {
	if err == nil {
		if latest := t.latest.Load(); latest != nil && (row != "" || latest.row == "") {
			t.latest.CompareAndSwap(latest, nil)
		}
		return nil
	}
	f := FailureOf(err)
	isServers := slices.Contains([]Code{CodeBusy, CodeSetup, CodeUnavailable, CodeInvalid, CodeExhausted}, f.Code) || f.Code == CodeNotFound && t != nil
	if !isServers || errors.Is(err, context.Canceled) {
		return err
	}
	ts.failures.Add(1)
	if t == nil {
		return err
	}
	t.failures.Add(1)
	// A sequence that refuses a large request may serve smaller ones. Its row shows if it cannot.
	if f.Code != CodeExhausted {
		t.latest.Store(&failure{Failure: f, at: time.Now(), inOutage: !ts.databaseUp(), row: row})
	}
	return err
}

// cause returns why requests fail, or nothing if they are not known to.
func (t *tally) cause(databaseUp bool) string {
	f := t.latest.Load()
	if f == nil || f.isOld(databaseUp) {
		return ""
	}
	return f.Message
}

func (f *failure) isOld(databaseUp bool) bool {
	switch {
	case f.inOutage:
		return databaseUp
	case f.Code == CodeUnavailable:
		return time.Since(f.at) >= unavailableShownFor
	}
	return time.Since(f.at) >= failureShownFor
}

// recheckFailures forgets the failures whose cause has gone, though no request has come since to show that.
func (s *Service) recheckFailures(ctx context.Context) {
	peeks := 0
	for _, t := range s.tallies.list() {
		f := t.latest.Load()
		switch {
		case f == nil:
		case f.isOld(true):
			t.latest.CompareAndSwap(f, nil)
		case f.Code == CodeUnavailable || f.Code == CodeSetup || peeks == Listed: // the row would not show it
		case f.row != "" || !t.isSeries:
			peeks++
			row, locked, err := s.db.Peek(ctx, cmp.Or(f.row, t.name))
			switch {
			case err != nil && FailureOf(err).Code != CodeNotFound:
				return
			case err == nil && !locked && row.Validate() == nil:
				t.latest.CompareAndSwap(f, nil)
			}
		}
	}
}
