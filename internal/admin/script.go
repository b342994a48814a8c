package admin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/ddl"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlitestore"
)

// RunScript runs statements as one transaction, NEXTVAL included: after an
// error no number has been drawn. It returns the values and notes for people.
func RunScript(ctx context.Context, db *admindb.DB, statements []ddl.Statement, confirm Confirm) ([]int64, []string, error) {
	var run script
	notes, err := transact(ctx, db, confirm, func(s *session) error {
		run = script{session: s, current: map[string]int64{}, schemas: map[string]ddl.Name{}}
		for _, statement := range statements {
			if err := run.execute(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return run.values, notes, nil
}

// RehearseScript returns the error that a script would meet where there are no sequences. It runs it on a scratch store.
func RehearseScript(ctx context.Context, statements []ddl.Statement) (err error) {
	dir, err := os.MkdirTemp("", "idalloc-")
	if err != nil {
		return fmt.Errorf("cannot try the script out: %w: set TMPDIR, or run `idalloc migrate` first", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	path := filepath.Join(dir, "rehearsal.db")
	if _, err := sqlitestore.Migrate(ctx, path); err != nil {
		return err
	}
	db, err := admindb.Of(sqlitestore.Open(path))
	if err != nil {
		return err
	}
	_, _, err = RunScript(ctx, db, statements, riskless)
	return errors.Join(err, db.Close())
}

type script struct {
	*session
	values  []int64
	current map[string]int64    // CURRVAL, by the row's name
	schemas map[string]ddl.Name // the first use of each name that had a prefix
}

func (s *script) execute(ctx context.Context, statement ddl.Statement) error {
	switch statement := statement.(type) {
	case *ddl.Create:
		return Located(s.create(ctx, statement), statement.Name, statement.Options)
	case *ddl.Alter:
		return Located(s.alterSequence(ctx, statement), statement.Name, statement.Options)
	case *ddl.Drop:
		for _, name := range statement.Names {
			if err := s.dropSequence(ctx, name, statement.IfExists); err != nil {
				return Located(err, name, ddl.Options{})
			}
		}
		return nil
	case *ddl.Select:
		return s.query(ctx, statement.Items)
	}
	return fmt.Errorf("a script cannot hold a %T", statement)
}

// lock finds a sequence by its name without the prefix, which id_alloc has no place for.
func (s *script) lock(ctx context.Context, name ddl.Name) (sequence.Record, error) {
	if err := sequence.ValidateName(name.Text); err != nil {
		return sequence.Record{}, err
	}
	if key := strings.ToLower(name.Text); name.Schema != "" {
		if first, seen := s.schemas[key]; !seen {
			s.schemas[key] = name
		} else if !strings.EqualFold(first.Schema, name.Schema) {
			return sequence.Record{}, fmt.Errorf("%s and %s at %s would be one sequence, since prefixes are dropped; "+
				"rename one, or quote each whole, as in %q", name, first, first.Pos, name.String())
		}
	}
	return s.tx.Lock(ctx, name.Text)
}

func (s *script) create(ctx context.Context, create *ddl.Create) error {
	change, err := CreationFrom(create.Options)
	if err != nil {
		return err
	}
	record, err := s.newRecord(create, change)
	if err != nil {
		return err
	}
	switch old, err := s.lock(ctx, create.Name); {
	case errors.Is(err, store.ErrNotFound):
		s.made[record.Name] = true
	case err != nil:
		return err
	case create.IfNotExists:
		s.note("%q exists already", old.Name)
		return nil
	case create.OrReplace:
		record.HadFallback = old.SharesIDSpace()
		if err := s.dropSequence(ctx, create.Name, false); err != nil {
			return err
		}
	}
	s.note("created %q", record.Name)
	return s.insert(ctx, record, change)
}

func (s *script) newRecord(create *ddl.Create, change Change) (sequence.Record, error) {
	blank := sequence.Record{Row: sequence.NewRow(create.Name.Text)}
	if err := refuseAsOracle(create.Name, create.Options, change, blank, true); err != nil {
		return sequence.Record{}, err
	}
	record, err := s.sparingFallback(change, func(change Change) (sequence.Record, error) { return change.NewRecord(create.Name.Text) })
	if err == nil && create.Options.Cache == nil {
		record = WithFittingCache(record)
	}
	return record, err
}

// sparingFallback gives up the fallback of a sequence whose numbers lie where
// fallback IDs do, since a statement has no word with which to ask for that.
func (s *script) sparingFallback(change Change, apply func(Change) (sequence.Record, error)) (sequence.Record, error) {
	record, err := apply(change)
	if record.MaxID < sequence.FallbackFloor || record.HadFallback || !record.FallsBack() {
		return record, err
	}
	s.note("%q has no fallback, since its numbers lie above 2^52", record.Name)
	change.Fallback = new(sequence.FallbackNone)
	return apply(change)
}

func (s *script) alterSequence(ctx context.Context, alter *ddl.Alter) error {
	old, err := s.lock(ctx, alter.Name)
	if err != nil {
		return s.forgive(err, alter.Name, alter.IfExists)
	}
	change, err := ChangeFrom(alter.Options, old.Definition)
	if err != nil {
		return err
	}
	if err := refuseAsOracle(alter.Name, alter.Options, change, old, false); err != nil {
		return err
	}
	record, err := s.sparingFallback(change, func(change Change) (sequence.Record, error) { return change.ApplyTo(old) })
	if err != nil {
		return err
	}
	if isSet(alter.Options.Order) && old.LargestSegment() > 1 {
		record.Generation = sequence.NewToken() // buffered numbers would come out of order
	}
	if change.Restart {
		delete(s.current, record.Name)
	}
	s.note("altered %q", record.Name)
	return s.alter(ctx, old, record, change.Restart)
}

func (s *script) dropSequence(ctx context.Context, name ddl.Name, ifExists bool) error {
	old, err := s.lock(ctx, name)
	if err != nil {
		return s.forgive(err, name, ifExists)
	}
	delete(s.current, old.Name)
	s.note("dropped %q", old.Name)
	return s.drop(ctx, old)
}

func (s *script) forgive(err error, name ddl.Name, ifExists bool) error {
	if ifExists && errors.Is(err, store.ErrNotFound) {
		s.note("there is no sequence %q", name.Text)
		return nil
	}
	return err
}

// query follows Oracle, where a row's name.NEXTVAL is drawn once and before any name.CURRVAL in it.
func (s *script) query(ctx context.Context, items []ddl.Item) error {
	drawn := map[string]bool{}
	for _, item := range items {
		if key := sequence.FoldName(item.Name.Text); item.Next && item.Pseudocolumn && !drawn[key] {
			drawn[key] = true
			if _, err := s.value(ctx, item.Name, true); err != nil {
				return err
			}
		}
	}
	for _, item := range items {
		value, err := s.value(ctx, item.Name, item.Next && !item.Pseudocolumn)
		if err != nil {
			return err
		}
		s.values = append(s.values, value)
	}
	return nil
}

func (s *script) value(ctx context.Context, name ddl.Name, draw bool) (int64, error) {
	record, err := s.lock(ctx, name)
	if err == nil && draw {
		err = s.draw(ctx, record)
	}
	id, drawn := s.current[record.Name]
	if err == nil && !drawn {
		err = fmt.Errorf("expected %s.NEXTVAL first: CURRVAL is the last value that this script drew, and `idalloc show` tells where a sequence stands", name.Text)
	}
	return id, Located(err, name, ddl.Options{})
}

func (s *script) draw(ctx context.Context, record sequence.Record) error {
	if err := record.Validate(); err != nil {
		return err
	}
	if record.ByTime() {
		return fmt.Errorf("%q is by time, so its IDs need a lease: draw them with `idalloc next`", record.Name)
	}
	taken, after := record.Take(1)
	if taken.Count == 0 {
		return fmt.Errorf("%q is exhausted: move its bound with ALTER SEQUENCE", record.Name)
	}
	s.current[record.Name], record.Row = taken.First, after
	return s.tx.Update(ctx, record)
}
