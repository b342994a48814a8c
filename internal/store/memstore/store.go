// Package memstore is the store in memory, for the test double and for tests
// that need a server to lose writes or to tell another time.
package memstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
)

// State is all that the store holds.
type State struct {
	Rows    map[string]sequence.Row      // by folded name
	Series  map[string]series.Definition // likewise
	Workers []store.Worker               // worker n is at n-1
	Server  store.Server
	// StaleRows, by folded name, and StaleWorkers are out of step: their epoch is not that of Server.
	StaleRows    map[string]bool
	StaleWorkers map[int64]bool
	// ClockSkew is how far the store's clock is ahead of the process's.
	ClockSkew time.Duration
	// Failure, while set, is the answer to every call.
	Failure error
}

// Clone returns a copy that shares nothing, as a replica or a dump would.
func (s State) Clone() State {
	s.Rows, s.Series, s.Workers = maps.Clone(s.Rows), maps.Clone(s.Series), slices.Clone(s.Workers)
	s.StaleRows, s.StaleWorkers = maps.Clone(s.StaleRows), maps.Clone(s.StaleWorkers)
	return s
}

// Now returns the store's time.
func (s State) Now() time.Time { return time.Now().Add(s.ClockSkew).Round(0) }

// refusal is that of the server, for a call that has met a row which is out of step or has not.
func (s *State) refusal(outOfStep bool) error {
	server := s.Server
	server.OutOfStep = outOfStep
	return server.Refusal()
}

func (s *State) recordBoot() {
	if server := &s.Server; server.LastWritten == server.Answering {
		server.Boot, server.BootFences = server.AnsweringBoot, server.Fences
	}
}

// A Store implements [store.Store].
type Store struct {
	mu     sync.Mutex
	state  State
	chance *rand.Rand
}

var _ store.Store = (*Store)(nil)

// New returns a store with no sequences, whose random choices follow from seed.
func New(seed uint64) *Store {
	state := State{
		Rows:    map[string]sequence.Row{},
		Series:  map[string]series.Definition{},
		Workers: make([]store.Worker, store.MaxWorker),
		Server:  store.Server{Installation: sequence.NewToken(), LastWritten: "memory", Answering: "memory", FenceEnabled: true},
	}
	for i := range state.Workers {
		state.Workers[i].ID = int64(i + 1)
	}
	return &Store{state: state, chance: rand.New(rand.NewPCG(seed, 0))}
}

// Edit reads or changes the state, as an admin or a fault would.
func (s *Store) Edit(edit func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit(&s.state)
}

// Put adds or replaces a row.
func (s *Store) Put(row sequence.Row) {
	s.Edit(func(state *State) { state.Rows[sequence.FoldName(row.Name)] = row })
}

// read runs work unless a read would fail.
func (s *Store) read(work func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.Failure != nil {
		return s.state.Failure
	}
	if err := s.state.Server.Refusal(); err != nil {
		return err
	}
	return work()
}

// write runs work unless a write would fail or match nothing.
func (s *Store) write(work func() (matched bool)) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Failure == nil && s.state.Server.Refusal() == nil && work(), s.state.Failure
}

// Check implements [store.Store].
func (s *Store) Check(context.Context) (status store.Status, err error) {
	err = s.read(func() error {
		status.Installation = s.state.Server.Installation
		s.state.recordBoot()
		return nil
	})
	return status, err
}

// Commit implements [store.Store].
func (s *Store) Commit(context.Context) error {
	_, err := s.write(func() bool { return true })
	return err
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, name string) (sequence.Row, error) {
	rows, err := s.GetMany(ctx, []string{name})
	if err != nil {
		return sequence.Row{}, err
	}
	if len(rows) == 0 {
		return sequence.Row{}, store.NotFound(name)
	}
	return rows[0], nil
}

// Peek implements [store.Store]. No row is ever locked.
func (s *Store) Peek(ctx context.Context, name string) (row sequence.Row, locked bool, err error) {
	row, err = s.Get(ctx, name)
	return row, false, err
}

// GetMany implements [store.Store].
func (s *Store) GetMany(_ context.Context, names []string) (rows []sequence.Row, err error) {
	err = s.read(func() error {
		for _, name := range names {
			if err := s.state.refusal(s.state.StaleRows[sequence.FoldName(name)]); err != nil {
				return err
			}
			if row, ok := s.state.Rows[sequence.FoldName(name)]; ok {
				rows = append(rows, row)
			}
		}
		return nil
	})
	return rows, err
}

// Names implements [store.Store].
func (s *Store) Names(_ context.Context, prefix string) (names []string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state.Failure != nil {
		return nil, s.state.Failure
	}
	for folded, row := range s.state.Rows {
		if strings.HasPrefix(folded, sequence.FoldName(prefix)) && !sequence.IsDropped(folded) {
			names = append(names, row.Name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// Create implements [store.Store].
func (s *Store) Create(_ context.Context, name string) (start store.Start, err error) {
	err = s.read(func() (err error) {
		if _, exists := s.state.Rows[sequence.FoldName(name)]; exists {
			return nil
		}
		var dropped *sequence.Row
		if row, ok := s.state.Rows[sequence.FoldName(sequence.DroppedName(name))]; ok {
			dropped = &row
		}
		var row sequence.Row
		row, start, err = store.NewDefaultRow(name, s.state.Server, dropped, s.chance.Float64())
		return s.insert(row, err)
	})
	return start, err
}

// insert adds a row unless it exists, or working it out has failed. It needs mu.
func (s *Store) insert(row sequence.Row, err error) error {
	key := sequence.FoldName(row.Name)
	err = cmp.Or(s.state.refusal(len(s.state.StaleWorkers) > 0), err)
	if _, exists := s.state.Rows[key]; err == nil && !exists {
		s.state.Rows[key] = row
	}
	return err
}

// changeRow applies change to the row if it has known's definition and generation.
func (s *Store) changeRow(known sequence.Row, change func(*sequence.Row) bool) (bool, error) {
	return s.write(func() bool {
		key := sequence.FoldName(known.Name)
		row, ok := s.state.Rows[key]
		switched := known.Kind == sequence.KindSegments && row.ByTime()
		if !ok || switched || s.state.refusal(s.state.StaleRows[key]) != nil ||
			row.Definition != known.Definition || row.Generation != known.Generation || !change(&row) {
			return false
		}
		s.state.Rows[key] = row
		return true
	})
}

// Advance implements [store.Store].
func (s *Store) Advance(_ context.Context, advance sequence.Advance) (maxID int64, matched bool, err error) {
	matched, err = s.changeRow(advance.Row, func(row *sequence.Row) bool {
		if !advance.Covers(row.MaxID) {
			return false
		}
		maxID = row.MaxID + advance.Count*row.IncrementBy
		row.MaxID, row.HighWater = maxID, sequence.Int(maxID-row.IncrementBy)
		return true
	})
	return maxID, matched, err
}

// Swap implements [store.Store].
func (s *Store) Swap(_ context.Context, old, next sequence.Row) (bool, error) {
	return s.changeRow(old, func(row *sequence.Row) bool {
		if row.MaxID != old.MaxID || row.HighWater != old.HighWater {
			return false
		}
		row.MaxID, row.HighWater, row.Generation, row.HadFallback = next.MaxID, next.HighWater, next.Generation, next.HadFallback
		return true
	})
}

// Worker implements [store.Store].
func (s *Store) Worker(_ context.Context, id int64) (worker store.Worker, now time.Time, err error) {
	err = s.read(func() error {
		if id < 1 || id > int64(len(s.state.Workers)) {
			return fmt.Errorf("there is no worker %d", id)
		}
		worker, now = s.state.Workers[id-1], s.state.Now()
		return s.state.refusal(s.state.StaleWorkers[id])
	})
	return worker, now, err
}

// OldestWorker implements [store.Store].
func (s *Store) OldestWorker(context.Context) (oldest store.Worker, now time.Time, err error) {
	err = s.read(func() error {
		workers := s.state.Workers
		start := s.chance.IntN(len(workers))
		oldest, now = workers[start], s.state.Now()
		for i := range workers {
			if worker := workers[(start+i)%len(workers)]; worker.Rank(now) < oldest.Rank(now) {
				oldest = worker
			}
		}
		return s.state.refusal(len(s.state.StaleWorkers) > 0)
	})
	return oldest, now, err
}

// SwapWorker implements [store.Store].
func (s *Store) SwapWorker(_ context.Context, old, next store.Worker) (bool, error) {
	return s.write(func() bool {
		if old.ID < 1 || old.ID > int64(len(s.state.Workers)) {
			return false
		}
		row := &s.state.Workers[old.ID-1]
		if row.Until != old.Until || row.Token != old.Token || s.state.refusal(s.state.StaleWorkers[old.ID]) != nil {
			return false
		}
		row.Until, row.Token, row.Holder = next.Until, next.Token, next.Holder
		return true
	})
}

// Fence implements [store.Store].
func (s *Store) Fence(_ context.Context, fence store.Fence) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := &s.state
	if state.Failure != nil {
		return false, state.Failure
	}
	server := state.Server
	server.OutOfStep = len(state.StaleRows)+len(state.StaleWorkers) > 0
	applies, err := fence.Applies(server, state.Workers)
	if err != nil {
		return false, err
	}
	if applies {
		chance, now := s.chance.Float64(), state.Now().Unix()
		for key, row := range state.Rows {
			state.Rows[key] = fence.On(server).MoveRow(row, chance)
		}
		for i, worker := range state.Workers {
			state.Workers[i] = fence.MoveWorker(worker, now)
		}
		state.Server, state.StaleRows, state.StaleWorkers = fence.Record(server, now), nil, nil
	}
	if applies || state.Server.Foreign() {
		state.Server.LastWritten = state.Server.Answering
		state.recordBoot()
	}
	return applies, nil
}

// Address implements [store.Store].
func (s *Store) Address() string { return "memory" }

// Close does nothing, so that the state outlives an allocator.
func (s *Store) Close() error { return nil }
