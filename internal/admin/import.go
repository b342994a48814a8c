package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// An Action is what moving in does to one sequence.
type Action string

// The actions.
const (
	Created   Action = "create"
	Advanced  Action = "advance"
	Unchanged Action = "keep"
)

// An Imported is a sequence as an import leaves it.
type Imported struct {
	Action Action
	sequence.Record
}

// An ImportReport has an entry for each arrival, in order.
type ImportReport struct {
	Sequences []Imported
	Notes     []string
}

// PlanImport returns what [Import] would do, given the sequences that exist.
// Those keep their definitions, and their counters only move on.
func PlanImport(arrivals []*Arrival, existing []sequence.Record) (ImportReport, error) {
	byName := make(map[string]sequence.Record, len(existing))
	for _, record := range existing {
		byName[strings.ToLower(record.Name)] = record
	}
	var report ImportReport
	var overtaken, redefined, undefined, unused, unbuffered, noFallback tally
	for _, arrival := range arrivals {
		old, exists := byName[strings.ToLower(arrival.Name)]
		entry, err := arrival.asNew()
		if exists {
			entry, err = arrival.onto(old)
		}
		if err != nil {
			return ImportReport{}, arrival.locate(err)
		}
		report.Sequences = append(report.Sequences, entry)
		overtaken.add(entry.Name, entry.Action == Unchanged && arrival.isBehind(old))
		redefined.add(entry.Name, exists && arrival.defined && !sameNumbers(old.Definition, arrival.Definition))
		undefined.add(entry.Name, !exists && !arrival.defined)
		unused.add(entry.Name, !exists && arrival.position == nil && !arrival.current)
		unbuffered.add(entry.Name, !exists && entry.LargestSegment() == 1)
		noFallback.add(entry.Name, !exists && entry.Fallback != sequence.FallbackNone && !entry.FallsBack())
	}
	report.Notes = overtaken.appendTo(report.Notes, "drawn from here already; if the source has gone on since the last import, "+
		"both have had the same numbers, and `idalloc advance NAME --discard` stops processes from handing out more of them")
	report.Notes = redefined.appendTo(report.Notes, "here already with another increment, bound or cycle, which is kept")
	report.Notes = undefined.appendTo(report.Notes, "only a setval in the dump, so taken to count up by 1 with no bound")
	report.Notes = unused.appendTo(report.Notes, "no setval in the dump, so taken to be unused; if the dump lacks the data or is cut short, import a full one before drawing IDs")
	report.Notes = unbuffered.appendTo(report.Notes, "each ID takes a round trip; where order does not matter, raise max_step with `idalloc alter`")
	report.Notes = noFallback.appendTo(report.Notes, "no fallback in force, for an increment, a maximum or a cycle")
	return report, nil
}

func sameNumbers(a, b sequence.Definition) bool {
	return a.IncrementBy == b.IncrementBy && a.Cycle == b.Cycle && origin(a) == origin(b) &&
		(a.IncrementBy > 0 && a.MaxValue == b.MaxValue || a.IncrementBy < 0 && a.MinValue == b.MinValue)
}

func (a *Arrival) locate(err error) error {
	if a.source.Text == "" {
		return err
	}
	return a.source.Pos.Errorf("%w", err)
}

func (a *Arrival) asNew() (Imported, error) {
	r := a.Record
	if !a.defined && r.MaxID <= 0 {
		return Imported{}, fmt.Errorf("%q is at %d, and the dump does not say which way it counts: import its CREATE SEQUENCE too", r.Name, a.position.Value)
	}
	// With a high_water, the table itself refuses to go back over the source's numbers.
	if !r.HighWater.Valid && r.MaxID != origin(r.Definition) {
		if r.IncrementBy > 0 && r.MaxID > math.MinInt64 {
			r.HighWater = sequence.Int(r.MaxID - 1)
		} else if r.IncrementBy < 0 && r.MaxID < math.MaxInt64 {
			r.HighWater = sequence.Int(r.MaxID + 1)
		}
	}
	return Imported{Created, r}, nil
}

// isBehind reports whether old is past the number that the source would give next.
func (a *Arrival) isBehind(old sequence.Record) bool {
	return !old.Cycle && old.Validate() == nil && old.Passed(a.MaxID)
}

func (a *Arrival) onto(old sequence.Record) (Imported, error) {
	r := old
	err := old.Validate()
	switch {
	case err != nil:
	case old.Cycle: // neither of two places on a circle is ahead
	case a.defined && (a.IncrementBy < 0) != (old.IncrementBy < 0):
		err = fmt.Errorf("%q is here already and counts the other way: rename or drop one", old.Name)
	case a.defined && a.HighWater.Valid:
		r.Row, err = passing(old.Row, a.HighWater.Int64)
	case a.defined:
		r.Row, err = reaching(old.Row, a.MaxID)
	case a.position.Used:
		r.Row, err = passing(old.Row, a.position.Value)
	default:
		r.Row, err = reaching(old.Row, a.position.Value)
	}
	if err != nil || r == old {
		return Imported{Unchanged, old}, err
	}
	r.Generation = sequence.NewToken() // the source has handed out what processes may have buffered
	return Imported{Advanced, r}, nil
}

// Import creates and advances sequences, all or nothing.
func Import(ctx context.Context, db *sqlstore.Store, arrivals []*Arrival) (ImportReport, error) {
	existing, err := db.Records(ctx)
	if err != nil {
		return ImportReport{}, err
	}
	report, err := PlanImport(arrivals, existing)
	if err != nil {
		return report, err
	}
	var fresh []sequence.Record
	behind := map[string]int{}
	for i, entry := range report.Sequences {
		switch entry.Action {
		case Created:
			fresh = append(fresh, entry.Record)
		case Advanced:
			behind[entry.Name] = i
		case Unchanged:
		}
	}
	_, err = transact(ctx, db, riskless, func(s *session) error {
		if err := s.tx.InsertMany(ctx, fresh); err != nil {
			return err
		}
		// Rows in use are locked last, and planned again as they are by now.
		locked, err := s.tx.LockMany(ctx, slices.Sorted(maps.Keys(behind)))
		if err != nil {
			return err
		}
		if len(locked) != len(behind) {
			return errors.New("a sequence was dropped during the import: run it again")
		}
		moved := make([]sequence.Row, len(locked))
		for j, old := range locked {
			i, planned := behind[old.Name]
			if !planned {
				return fmt.Errorf("%q was replaced during the import: run it again", old.Name)
			}
			if report.Sequences[i], err = arrivals[i].onto(old); err != nil {
				return arrivals[i].locate(err)
			}
			moved[j] = report.Sequences[i].Row
		}
		return s.tx.MoveMany(ctx, moved)
	})
	return report, err
}

// A tally lets one note speak of any number of sequences.
type tally struct {
	first []string
	count int
}

func (t *tally) add(name string, applies bool) {
	if !applies {
		return
	}
	if t.count++; t.count <= 3 {
		t.first = append(t.first, fmt.Sprintf("%q", name))
	}
}

func (t *tally) appendTo(notes []string, text string) []string {
	if t.count == 0 {
		return notes
	}
	names := strings.Join(t.first, ", ")
	if more := t.count - len(t.first); more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	return append(notes, names+": "+text)
}
