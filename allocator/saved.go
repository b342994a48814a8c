package allocator

import (
	"errors"
	"log/slog"
	"sync"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/statedir"
)

// saveAtOnce is how many sequences are saved on the caller's time. More wait for
// the background loop, or opening many would take quadratic time.
const saveAtOnce = 64

// saved is the state directory's list of sequences. Its methods accept nil.
type saved struct {
	dir *statedir.Dir

	mu           sync.Mutex
	installation int64
	earlier      map[string]savedSequence // from earlier runs, by folded name
	dirty        bool
	failing      bool
	released     bool
}

type savedSequence struct {
	name     string
	fallback sequence.Fallback
}

func loadSaved(dir *statedir.Dir, log *slog.Logger) *saved {
	file, err := dir.LoadSequences()
	if err != nil && !errors.Is(err, statedir.ErrNothingSaved) {
		log.Warn("saved sequences ignored", "cause", err)
	}
	s := &saved{dir: dir, installation: file.Installation, earlier: make(map[string]savedSequence, len(file.Fallbacks))}
	for name, fallback := range file.Fallbacks {
		s.earlier[sequence.FoldName(name)] = savedSequence{name, fallback}
	}
	return s
}

// row returns enough of a row to fall back with. Its generation is none that
// the database has, so the first write misses and the real row is read.
func (s *saved) row(name string, installation int64) (sequence.Row, bool) {
	if s == nil {
		return sequence.Row{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepOnlyFor(installation)
	seq, known := s.earlier[sequence.FoldName(name)]
	row := sequence.NewRow(seq.name)
	row.Fallback = seq.fallback
	return row, known
}

func (s *saved) keepOnlyFor(installation int64) {
	if installation != 0 && installation != s.installation {
		s.installation, s.earlier = installation, nil
	}
}

func (s *saved) forget(name string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.earlier[sequence.FoldName(name)]; known {
		delete(s.earlier, sequence.FoldName(name))
		s.dirty = true
	}
}

func (s *saved) release() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.released = true
	return s.dir.Close()
}

// sequencesChanged sees to it that a new sequence or fallback is saved.
func (a *Allocator) sequencesChanged() {
	if a.saved == nil {
		return
	}
	a.saved.mu.Lock()
	a.saved.dirty = true
	few := max(len(a.saved.earlier), len(a.sequences.list())) <= saveAtOnce
	a.saved.mu.Unlock()
	if few {
		a.saveSequences()
	}
	a.nudge()
}

// saveSequences reports whether there was anything to save.
func (a *Allocator) saveSequences() bool {
	s := a.saved
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.dirty || s.released {
		return false
	}
	s.keepOnlyFor(a.link.Installation())
	fallbacks := map[string]sequence.Fallback{}
	for _, seq := range a.sequences.list() {
		delete(s.earlier, sequence.FoldName(seq.name))
		fallbacks[seq.name] = seq.source.fallbackInForce()
	}
	for _, seq := range s.earlier {
		fallbacks[seq.name] = seq.fallback
	}
	err := s.dir.SaveSequences(statedir.Sequences{Installation: s.installation, Fallbacks: fallbacks})
	if err != nil && !s.failing {
		a.log.Warn("cannot save the sequences", "cause", err)
	}
	s.dirty, s.failing = err != nil, err != nil
	return true
}
