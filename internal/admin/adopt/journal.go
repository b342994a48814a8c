package adopt

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// An entry is a row of id_adoption, the journal. A plan is written there before
// the first table is altered, so that a second run goes on with the same room.
// It also keeps a counter that is lost when it is ended.
type entry struct {
	Sequence string `db:"biz_tag"`
	columns.Key
	RoomEnd int64 `db:"room_end"`
	Pending bool  `db:"pending"`
	// RaisedFrom is the first number of the room that the table has not used. It is
	// written before the counter is raised, after which nothing else could tell it.
	RaisedFrom int64 `db:"raised_from"`
	// Counter is where a pending table's AUTO_INCREMENT is to go, or where another's was last seen.
	Counter      int64 `db:"counter"`
	CounterSince int64 `db:"counter_since"`
}

const (
	entryColumns = "biz_tag, server, database_name, table_name, room_end, pending, raised_from, counter, counter_since"
	whereEntry   = " WHERE biz_tag = ? AND server = ? AND database_name = ? AND table_name = ?"
)

// tableKey leaves the column out: a table has only one AUTO_INCREMENT.
func tableKey(column columns.Column) columns.Key {
	key := column.Key()
	key.Name = ""
	return key
}

func readJournal(ctx context.Context, db *admindb.DB, r sequence.Record) (map[columns.Key]entry, error) {
	var rows []entry
	err := db.Explain(db.DB().SelectContext(ctx, &rows, "SELECT "+entryColumns+" FROM id_adoption WHERE biz_tag = ?", r.Name))
	if mysqlerr.Is(err, mysqlerr.UnknownTable) && !r.ColumnMax.Valid {
		return nil, nil // the first adoption creates idalloc's tables
	}
	entries := map[columns.Key]entry{}
	for _, row := range rows {
		// Any other row is left from a dropped sequence, which has used its room.
		if row.Pending || r.ColumnMax.Valid {
			entries[row.Key] = row
		}
	}
	return entries, err
}

// save changes the sequence, and writes its sources and its journal in the same
// transaction. A nil change leaves a sequence that does not exist yet uncreated.
func (j *Job) save(ctx context.Context, a *Adoption, change func(sequence.Record) (sequence.Record, error)) error {
	if j.DryRun {
		return a.simulate(change)
	}
	var saved sequence.Record
	err := j.DB.Transact(ctx, func(tx *admindb.Tx) (err error) {
		if err := j.writeJournal(ctx, tx, a); err != nil {
			return err
		}
		if saved = a.Record; change == nil {
			return nil
		}
		write := tx.Insert
		if a.exists {
			if saved, err = tx.Lock(ctx, a.Record.Name); err != nil {
				return err
			}
			if write = tx.Update; saved.MaxValue != a.Record.MaxValue || saved.IncrementBy != 1 || saved.Cycle || saved.HighWater.Valid != a.Record.HighWater.Valid {
				return fmt.Errorf("%q changed during the adoption: run it again", saved.Name)
			}
		}
		saved.Row = columns.Bound(saved.Row, a.allSources())
		if saved, err = change(saved); err != nil {
			return err
		}
		if err := write(ctx, saved); err != nil {
			return err
		}
		return columns.Remember(ctx, j.DB, tx.SQL(), saved.Name, a.allSources())
	})
	if err == nil && change != nil {
		a.Record, a.exists, a.earlier = saved, true, slices.Clone(a.Sources)
	}
	return err
}

// simulate is save for a dry run.
func (a *Adoption) simulate(change func(sequence.Record) (sequence.Record, error)) (err error) {
	if change == nil {
		return nil
	}
	a.Record.Row, a.earlier = columns.Bound(a.Record.Row, a.allSources()), a.Sources
	if a.Record, err = change(a.Record); err != nil {
		return err
	}
	return a.Record.Validate()
}

func (j *Job) writeJournal(ctx context.Context, tx *admindb.Tx, a *Adoption) error {
	rows := make([]entry, len(a.Tables))
	for i, t := range a.Tables {
		t.entry.Sequence, t.entry.Key = a.Record.Name, tableKey(t.Column)
		rows[i] = t.entry
	}
	if _, err := tx.SQL().ExecContext(ctx, "DELETE FROM id_adoption WHERE biz_tag = ?", a.Record.Name); err != nil {
		return j.DB.Explain(err)
	}
	a.journaled = true
	return j.DB.Explain(columns.InsertAll(ctx, tx.SQL(), "id_adoption", entryColumns, rows))
}

// journalTimeout is short because a table's writers may be waiting meanwhile.
const journalTimeout = 10 * time.Second

// saveEntry writes what has been learned of one table. It leaves the row of another run's plan alone.
func (j *Job) saveEntry(ctx context.Context, a *Adoption, t *Table) error {
	ctx, cancel := context.WithTimeout(ctx, journalTimeout)
	defer cancel()
	e := t.entry
	_, err := j.DB.DB().ExecContext(ctx, "UPDATE id_adoption SET raised_from = ?, counter = ?, counter_since = ?"+whereEntry+" AND room_end = ? AND pending = ?",
		e.RaisedFrom, e.Counter, e.CounterSince, e.Sequence, e.Server, e.Database, e.Table, e.RoomEnd, e.Pending)
	return j.DB.Explain(err)
}

// see notes the table's counter in its entry, and reports whether that is news.
func (t *Table) see() bool {
	if t.stopped() || t.Counter == t.entry.Counter && t.entry.CounterSince > 0 {
		return false
	}
	t.entry.Counter, t.entry.CounterSince = t.Counter, time.Now().Unix()
	return true
}
