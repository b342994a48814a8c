package admin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
)

// Wanted are the definitions that a database should have.
type Wanted struct {
	Sequences []WantedSequence
	// Series have zero for each size that is left open.
	Series []series.Definition
}

// A WantedSequence is made by its change if it is missing, and altered by it if not.
type WantedSequence struct {
	Name   string
	Change Change
}

// A Drift is a definition as it is, and as it is wanted. Old is nil if it is missing.
type Drift[T any] struct {
	Old *T
	New T
}

// A Plan is what it takes to bring a database to the wanted definitions.
type Plan struct {
	Sequences []Drift[sequence.Record]
	Series    []Drift[series.Definition]
	Notes     []string

	site store.Site
	// fold makes names equal that the database takes for one.
	fold    func(string) string
	changes map[string]Change // by folded name
	// firstOnly and unlisted are what stays as it is: wanted on another site, or not wanted at all.
	firstOnly, unlisted Tally
}

// PlanApply returns what [Apply] would do. It takes no lock, and needs only the right to read.
func PlanApply(ctx context.Context, db *admindb.DB, wanted Wanted) (*Plan, error) {
	p := &Plan{fold: sequence.FoldName, changes: map[string]Change{}}
	if _, onMySQL := mysqldb.Of(db); onMySQL {
		p.fold = strings.ToLower
	}
	records, err := db.Records(ctx)
	if err != nil {
		return nil, err
	}
	allSeries, err := db.AllSeries(ctx)
	if err != nil {
		return nil, err
	}
	if p.site, err = db.Site(ctx); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.addSequences(wanted.Sequences, records), p.addSeries(wanted.Series, allSeries)); err != nil {
		return nil, err
	}
	p.Notes = p.firstOnly.AppendTo(p.Notes, "left out here, since bounded and descending sequences and series live on the first site only")
	p.Notes = p.unlisted.AppendTo(p.Notes, "not in the file, and kept")
	return p, nil
}

func (p *Plan) addSequences(wanted []WantedSequence, records []sequence.Record) error {
	existing := make(map[string]*sequence.Record, len(records))
	for i, r := range records {
		existing[p.fold(r.Name)] = &records[i]
	}
	for _, w := range wanted {
		key := p.fold(w.Name)
		if _, twice := p.changes[key]; twice {
			return fmt.Errorf("%q is in the file twice, since letter case is ignored: remove one", w.Name)
		}
		p.changes[key] = w.Change
		if err := p.addSequence(w, existing[key]); err != nil {
			return fmt.Errorf("sequence %q: %w", w.Name, err)
		}
	}
	for _, r := range records {
		_, listed := p.changes[p.fold(r.Name)]
		p.unlisted.Add(r.Name, !listed && !series.IsPeriodRow(r.Name))
	}
	return nil
}

func (p *Plan) addSequence(w WantedSequence, old *sequence.Record) error {
	r, err := w.Change.define(sequence.Record{Row: sequence.NewRow(w.Name)})
	if err != nil {
		return err
	}
	if p.site.WhyFirstOnly(r.Row) != "" {
		p.firstOnly.Add(w.Name, true)
		return nil
	}
	if old != nil {
		r, err = p.altered(*old)
	} else if r, err = w.Change.NewRecord(w.Name); err == nil {
		r.Row, err = p.site.Place(r.Row)
		r.Row = w.Change.fitSteps(r.Row)
	}
	if err == nil && (old == nil || !sameDefinition(*old, r)) {
		p.Sequences = append(p.Sequences, Drift[sequence.Record]{old, r})
	}
	return err
}

// altered returns an existing sequence as it is wanted. Its counter never goes back.
func (p *Plan) altered(old sequence.Record) (sequence.Record, error) {
	change := p.changes[p.fold(old.Name)]
	if start := p.site.Start(); p.site.Further() && change.MinValue != nil && change.MinValue.Int64 <= start {
		// A minimum below the site's range comes to the same as the range's start.
		if change.MinValue = new(sequence.Int(start)); old.MinValue.Int64 <= start {
			change.MinValue = nil
		}
	}
	r, err := change.ApplyTo(old)
	if end := boundAhead(r.Row); err == nil && end.Valid && end != boundAhead(old.Row) {
		r.Row = change.fitSteps(r.Row)
	}
	return r, err
}

func sameDefinition(a, b sequence.Record) bool {
	a.HadFallback = b.HadFallback
	return a.Definition == b.Definition && a.Kind == b.Kind && a.Cover == b.Cover && a.Description == b.Description
}

func (p *Plan) addSeries(wanted, all []series.Definition) error {
	unlisted := make(map[string]*series.Definition, len(all))
	for i, d := range all {
		unlisted[p.fold(d.Name)] = &all[i]
	}
	for _, w := range wanted {
		old := unlisted[p.fold(w.Name)]
		delete(unlisted, p.fold(w.Name))
		if p.site.Further() {
			p.firstOnly.Add(w.Name, true)
			continue
		}
		complete := series.Definition.CompleteNew
		if old != nil {
			complete = series.Definition.Complete
			w.Name, w.Step, w.MaxStep, w.FailoverGap = old.Name, cmp.Or(w.Step, old.Step), cmp.Or(w.MaxStep, old.MaxStep), cmp.Or(w.FailoverGap, old.FailoverGap)
		}
		d, err := complete(w)
		switch {
		case err != nil:
			return err
		case old != nil && (d.Format != old.Format || d.Zone != old.Zone || d.Reset != old.Reset || d.YearStarts != old.YearStarts):
			return fmt.Errorf("series %q has the format %q, %s. A change of those could print a number twice: "+
				"put them back, and add a series under a new name", old.Name, old.Format, old.DescribeReset())
		case old == nil || d != *old:
			p.Series = append(p.Series, Drift[series.Definition]{old, d})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(unlisted)) {
		p.unlisted.Add(unlisted[key].Name, true)
	}
	return nil
}

// Apply creates and alters sequences and series to match, all or nothing, and
// returns what it did. It drops none, and moves no counter back.
func Apply(ctx context.Context, db *admindb.DB, wanted Wanted, confirm Confirm) (*Plan, error) {
	p, err := PlanApply(ctx, db, wanted)
	if err != nil || len(p.Sequences)+len(p.Series) == 0 {
		return p, err
	}
	notes, err := transact(ctx, db, confirm, func(s *session) error {
		for _, drift := range p.Series {
			write := s.tx.ResizeSeries
			if drift.Old == nil {
				write = s.tx.InsertSeries
			}
			if err := write(ctx, drift.New); err != nil {
				return err
			}
		}
		return p.writeSequences(ctx, s)
	})
	p.Notes = append(notes, p.Notes...)
	return p, err
}

func (p *Plan) writeSequences(ctx context.Context, s *session) error {
	var fresh, withoutStart []sequence.Record
	var inUse []string
	for _, drift := range p.Sequences {
		if drift.Old == nil {
			if fresh = append(fresh, drift.New); p.changes[p.fold(drift.New.Name)].Start == nil {
				withoutStart = append(withoutStart, drift.New)
			}
		} else {
			inUse = append(inUse, drift.Old.Name)
		}
	}
	if err := s.tx.InsertMany(ctx, fresh); err != nil {
		return err
	}
	if err := s.startBeyondPast(ctx, withoutStart); err != nil {
		return err
	}
	// Rows in use are locked last, and altered from where their counters are by now.
	for _, name := range inUse {
		old, err := s.tx.Lock(ctx, name)
		if err != nil {
			return err
		}
		r, err := p.altered(old)
		if err == nil {
			err = s.alter(ctx, old, r, false)
		}
		if err != nil {
			return fmt.Errorf("sequence %q: %w", name, err)
		}
	}
	return nil
}
