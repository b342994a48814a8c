// Package movein brings in the sequences of another system: from a SQL dump or from tinyid.
// A sequence that is here already keeps its definition, and its counter only moves on.
package movein

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// An Imported is a sequence as an import leaves it.
type Imported struct {
	Action admin.Action
	sequence.Record
}

// An ImportReport has an entry for each sequence that is imported, in the source's order.
type ImportReport struct {
	Sequences []Imported
	Notes     []string

	arrivals []*arrival // one for each of Sequences
}

// DryRunImport returns what [Import] would do in a database, which may lack the tables.
func DryRunImport(ctx context.Context, db *admindb.DB, source *Source) (ImportReport, error) {
	existing, err := existingRecords(ctx, db)
	if err != nil {
		return ImportReport{}, err
	}
	site, err := db.Site(ctx)
	if err != nil && !mysqlerr.Is(err, mysqlerr.UnknownTable) {
		return ImportReport{}, err
	}
	return PlanImport(source, site, existing)
}

// PlanImport returns what [Import] would do, given the sequences that exist.
// Those keep their definitions, and their counters only move on.
func PlanImport(source *Source, site store.Site, existing []sequence.Record) (ImportReport, error) {
	byName := make(map[string]sequence.Record, len(existing))
	for _, record := range existing {
		byName[strings.ToLower(record.Name)] = record
	}
	var report ImportReport
	var tooLow, leftOut lineNotes
	var overtaken, redefined, undefined, unused, counted, unbuffered, noFallback admin.Tally
	for _, arrival := range source.arrivals {
		old, exists := byName[strings.ToLower(arrival.Name)]
		switch doubt := arrival.doubt; {
		case doubt == nil:
		case !exists && (arrival.implicit || !arrival.defined) && !arrival.positioned:
			// Nobody has asked for this one, so it need not hold up the others.
			leftOut.add(arrival.Name, doubt.pos, "not imported: "+doubt.why)
			continue
		default:
			tooLow.add(arrival.Name, doubt.pos, "may start too low: "+doubt.why)
		}
		entry, err := arrival.asNew()
		if exists {
			entry, err = arrival.onto(old)
		} else if err == nil {
			entry.Row, err = site.Place(entry.Row)
		}
		if err != nil {
			return ImportReport{}, arrival.locate(err)
		}
		report.Sequences, report.arrivals = append(report.Sequences, entry), append(report.arrivals, arrival)
		overtaken.Add(entry.Name, entry.Action == admin.Unchanged && arrival.positioned && arrival.isBehind(old))
		redefined.Add(entry.Name, exists && arrival.defined && !sameNumbers(old.Definition, arrival.Definition))
		undefined.Add(entry.Name, !exists && !arrival.defined)
		unused.Add(entry.Name, !arrival.positioned && !arrival.drawn && arrival.doubt == nil)
		counted.Add(entry.Name, !arrival.positioned && arrival.drawn && arrival.doubt == nil)
		unbuffered.Add(entry.Name, !exists && entry.LargestSegment() == 1)
		noFallback.Add(entry.Name, !exists && entry.Fallback != sequence.FallbackNone && !entry.FallsBack())
	}
	if doubts := tooLow.appendTo(nil); len(doubts) > 0 && !source.keepGoing {
		return ImportReport{}, fmt.Errorf("%s; nothing was imported: export the sequences as they stand now, "+
			"or give --keep-going and then move these on with `idalloc advance`", strings.Join(doubts, "; "))
	}
	report.Notes = tooLow.appendTo(leftOut.appendTo(source.notes.appendTo(nil)))
	if len(report.Sequences) == 0 {
		return ImportReport{}, errors.New(strings.Join(append([]string{"found no CREATE SEQUENCE and no setval to apply: " +
			"give an export that includes the sequences; for AUTO_INCREMENT columns use `idalloc adopt`"}, report.Notes...), "; "))
	}
	report.Notes = overtaken.AppendTo(report.Notes, "drawn from here already; if the source has gone on since the last import, "+
		"both have had the same numbers, and `idalloc advance NAME --discard` stops processes from handing out more of them")
	report.Notes = redefined.AppendTo(report.Notes, "here already with another increment, bound or cycle, which is kept")
	report.Notes = undefined.AppendTo(report.Notes, "only a position in the file, so taken to count up by 1 with no bound")
	report.Notes = unused.AppendTo(report.Notes, "the file gives no position, so taken to be unused in the source; "+
		"if not, import an export that has the positions, or use `idalloc advance`, before drawing IDs")
	report.Notes = counted.AppendTo(report.Notes, "moved past the numbers that the file itself draws; if the source has drawn more since, use `idalloc advance`")
	report.Notes = unbuffered.AppendTo(report.Notes, "each ID takes a round trip; where order does not matter, raise max_step with `idalloc alter`")
	report.Notes = noFallback.AppendTo(report.Notes, "no fallback in force, for an increment, a maximum or a cycle")
	return report, nil
}

func sameNumbers(a, b sequence.Definition) bool {
	return a.IncrementBy == b.IncrementBy && a.Cycle == b.Cycle && admin.Origin(a) == admin.Origin(b) &&
		(a.IncrementBy > 0 && a.MaxValue == b.MaxValue || a.IncrementBy < 0 && a.MinValue == b.MinValue)
}

func (a *arrival) locate(err error) error {
	if a.source.Text == "" {
		return err
	}
	return a.source.Pos.Errorf("%w", err)
}

func (a *arrival) asNew() (Imported, error) {
	r := a.Record
	if !a.defined && r.MaxID <= 0 {
		return Imported{}, fmt.Errorf("%q is at %d, and the dump does not say which way it counts: import its CREATE SEQUENCE too", r.Name, a.position.Value)
	}
	// With a high_water, the table itself refuses to go back over the source's numbers.
	if !r.HighWater.Valid && r.MaxID != admin.Origin(r.Definition) {
		if r.IncrementBy > 0 && r.MaxID > math.MinInt64 {
			r.HighWater = sequence.Int(r.MaxID - 1)
		} else if r.IncrementBy < 0 && r.MaxID < math.MaxInt64 {
			r.HighWater = sequence.Int(r.MaxID + 1)
		}
	}
	return Imported{admin.Created, r}, nil
}

// isBehind reports whether old is past the number that the source would give next.
func (a *arrival) isBehind(old sequence.Record) bool {
	return !old.Cycle && old.Validate() == nil && old.Passed(a.MaxID)
}

func (a *arrival) onto(old sequence.Record) (Imported, error) {
	r := old
	err := old.Validate()
	switch {
	case err != nil:
	case old.Cycle: // neither of two places on a circle is ahead
	case a.defined && (a.IncrementBy < 0) != (old.IncrementBy < 0):
		err = fmt.Errorf("%q is here already and counts the other way: rename or drop one", old.Name)
	case a.defined && a.HighWater.Valid:
		r.Row, err = admin.Passing(old.Row, a.HighWater.Int64)
	case a.defined:
		r.Row, err = admin.Reaching(old.Row, a.MaxID)
	case a.position == nil:
	case a.position.Used:
		r.Row, err = admin.Passing(old.Row, a.position.Value)
	default:
		r.Row, err = admin.Reaching(old.Row, a.position.Value)
	}
	if err != nil || r == old {
		return Imported{admin.Unchanged, old}, err
	}
	r.Generation = sequence.NewToken() // the source has handed out what processes may have buffered
	return Imported{admin.Advanced, r}, nil
}

// Import creates and advances sequences, all or nothing.
func Import(ctx context.Context, db *admindb.DB, source *Source) (ImportReport, error) {
	report, err := DryRunImport(ctx, db, source)
	if err != nil {
		return report, err
	}
	var fresh []sequence.Record
	behind := map[string]int{}
	for i, entry := range report.Sequences {
		switch entry.Action {
		case admin.Created:
			fresh = append(fresh, entry.Record)
		case admin.Advanced:
			behind[entry.Name] = i
		case admin.Unchanged:
		}
	}
	err = admin.Transact(ctx, db, func(tx *admindb.Tx) error {
		if err := tx.InsertMany(ctx, fresh); err != nil {
			return err
		}
		// Rows in use are locked last, and planned again as they are by now.
		locked, err := tx.LockMany(ctx, slices.Sorted(maps.Keys(behind)))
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
			if report.Sequences[i], err = report.arrivals[i].onto(old); err != nil {
				return report.arrivals[i].locate(err)
			}
			moved[j] = report.Sequences[i].Row
		}
		return tx.MoveMany(ctx, moved)
	})
	return report, err
}

// existingRecords returns all sequences, of which a MySQL database without the tables has none.
func existingRecords(ctx context.Context, db *admindb.DB) ([]sequence.Record, error) {
	records, err := db.Records(ctx)
	if mysqlerr.Is(err, mysqlerr.UnknownTable) {
		return nil, nil
	}
	return records, err
}
