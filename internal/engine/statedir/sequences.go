package statedir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/bounded"
)

// minJournal is how many changes the journal holds, however short the list is.
const minJournal = 64

// sequenceList is the content of slot-N.sequences.json.
type sequenceList struct {
	Installation int64                        `json:"installation,string"`
	Fallbacks    map[string]sequence.Fallback `json:"fallbacks"`
	// Kinds leaves out those that are segments.
	Kinds map[string]sequence.Kind `json:"kinds,omitempty"`
	// Journal is a random number that the lines of this list's journal repeat. So
	// lines from before the list was written, by any release, are never applied to it.
	Journal int64 `json:"journal,string,omitempty"`
}

// A change is a line of slot-N.sequences.log.
type change struct {
	Journal int64 `json:"journal,string"`
	entry
}

type entry struct {
	Name string `json:"name"`
	// Fallback is the one in force. It is empty for a sequence that is gone.
	Fallback sequence.Fallback `json:"fallback,omitempty"`
	Kind     sequence.Kind     `json:"kind,omitempty"`
}

// Sequences are the names that a slot's processes have opened, with what it takes
// to serve each in an outage. Its methods accept nil, which remembers nothing.
//
// A change is appended to a journal. The whole list is written only when the
// journal has grown as long, so the bytes written follow the number of changes.
// The journal is not flushed: a power cut can only make a process know fewer names.
type Sequences struct {
	dir *Dir
	log *slog.Logger

	mu           sync.Mutex
	installation int64
	entries      map[string]entry // by folded name
	// journal is that of the list on disk, or 0 if that must be written before any line.
	journal int64
	lines   int
	failing bool // the disk lacks a change
	closed  bool
}

// LoadSequences returns the saved sequences, of which there may be none.
func (d *Dir) LoadSequences(log *slog.Logger) *Sequences {
	list, err := load[sequenceList](d.stem+".sequences.json", d.owner)
	if err != nil && !errors.Is(err, ErrNothingSaved) {
		log.Warn("saved sequences ignored", "cause", err)
	}
	s := &Sequences{dir: d, log: log, installation: list.Installation, journal: list.Journal, entries: map[string]entry{}}
	for name, fallback := range list.Fallbacks {
		s.apply(entry{name, fallback, cmp.Or(list.Kinds[name], sequence.KindSegments)})
	}
	text, err := bounded.ReadFile(s.journalPath(), maxFileSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.journal = 0
	}
	for line := range bytes.Lines(text) {
		var next change
		if json.Unmarshal(line, &next) != nil || next.Journal != list.Journal || !bytes.HasSuffix(line, []byte("\n")) {
			s.journal = 0 // nothing can be appended to a torn or foreign line
			break
		}
		s.apply(next.entry)
		s.lines++
	}
	return s
}

func (s *Sequences) journalPath() string { return s.dir.stem + ".sequences.log" }

func (s *Sequences) apply(e entry) (changed bool) {
	key := sequence.FoldName(e.Name)
	before, known := s.entries[key]
	if e.Fallback == "" {
		delete(s.entries, key)
		return known
	}
	s.entries[key] = e
	return before != e
}

// use forgets what was saved for other tables than those of installation, if that is known.
func (s *Sequences) use(installation int64) {
	if installation != 0 && installation != s.installation {
		s.installation, s.entries, s.journal = installation, map[string]entry{}, 0
	}
}

// Row returns enough of a saved sequence's row to serve it in an outage. Its
// generation is none that the database has, so the first write misses, and the
// real row is read.
func (s *Sequences) Row(installation int64, name string) (row sequence.Row, known bool) {
	if s == nil {
		return row, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.use(installation)
	e, known := s.entries[sequence.FoldName(name)]
	row = sequence.NewRow(e.Name)
	row.Fallback, row.Kind = e.Fallback, e.Kind
	return row, known
}

// Remember saves the rows' names, fallbacks and kinds, unless they are saved already.
func (s *Sequences) Remember(installation int64, rows ...sequence.Row) {
	if s == nil {
		return
	}
	entries := make([]entry, len(rows))
	for i, row := range rows {
		fallback, _ := row.EffectiveFallback()
		entries[i] = entry{row.Name, fallback, cmp.Or(row.Kind, sequence.KindSegments)}
	}
	s.record(installation, entries...)
}

// Forget takes a name off the list.
func (s *Sequences) Forget(name string) {
	if s != nil {
		s.record(0, entry{Name: name})
	}
}

func (s *Sequences) record(installation int64, entries ...entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.use(installation)
	var changes []entry
	for _, e := range entries {
		if s.apply(e) {
			changes = append(changes, e)
		}
	}
	switch {
	case len(changes) == 0 || s.closed || s.failing: // a disk that fails is left alone until the next Flush
	case s.journal == 0 || s.lines+len(changes) > max(minJournal, len(s.entries)/2):
		s.report(s.writeList())
	default:
		s.report(s.appendChanges(changes))
	}
}

func (s *Sequences) appendChanges(changes []entry) error {
	var text bytes.Buffer
	for _, e := range changes {
		if err := json.NewEncoder(&text).Encode(change{s.journal, e}); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(s.journalPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	s.lines += len(changes)
	_, err = file.Write(text.Bytes())
	return errors.Join(err, file.Close())
}

func (s *Sequences) writeList() error {
	list := sequenceList{
		Installation: s.installation, Journal: sequence.NewToken(),
		Fallbacks: make(map[string]sequence.Fallback, len(s.entries)), Kinds: map[string]sequence.Kind{},
	}
	for _, e := range s.entries {
		if list.Fallbacks[e.Name] = e.Fallback; e.Kind != sequence.KindSegments {
			list.Kinds[e.Name] = e.Kind
		}
	}
	if err := save(s.dir.stem+".sequences.json", s.dir.owner, list); err != nil {
		return err
	}
	s.journal, s.lines = list.Journal, 0
	if err := os.Remove(s.journalPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *Sequences) report(err error) {
	if err != nil && !s.failing {
		s.log.Warn("cannot save the sequences", "cause", err)
	}
	s.failing = err != nil
}

// Flush tries again to save what the disk has refused.
func (s *Sequences) Flush() {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failing && !s.closed {
		s.report(s.writeList())
	}
}

// Close folds the journal into the list, and frees the slot for the next process.
func (s *Sequences) Close() error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failing || s.lines > 0 {
		s.report(s.writeList())
	}
	s.closed = true
	return s.dir.Close()
}
