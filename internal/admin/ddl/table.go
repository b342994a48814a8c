package ddl

import (
	"slices"
	"strings"
)

// table is what it takes to tell how many numbers a table's rows draw.
type table struct {
	columns  []string    // in lower case
	numbered []*numbered // the few columns that have a sequence, or a default that calls something
	// onInsert and onChange are its triggers.
	onInsert, onChange []*routine
	empty              bool // the dump has created it, and has put no row in it
}

type numbered struct {
	column   string
	sequence Name     // the one that it owns, if any
	fill     *routine // runs for a row that gives it no value
	onNull   bool     // and for one that gives it NULL
}

type columnName struct{ table, column Name }

// sequenceTable stands for every sequence, which MariaDB lets one write as a table of one row.
var sequenceTable = &table{columns: []string{
	"next_not_cached_value", "minimum_value", "maximum_value", "start_value", "increment", "cache_size", "cycle_option", "cycle_count",
}}

func (t *table) find(column string) *numbered {
	if i := slices.IndexFunc(t.numbered, func(n *numbered) bool { return n.column == column }); i >= 0 {
		return t.numbered[i]
	}
	return nil
}

// maxColumns is more than any of these systems allows a table.
const maxColumns = 4096

func (t *table) number(column Name) *numbered {
	found := t.find(lower(column.Text))
	if found == nil {
		found = &numbered{column: lower(column.Text)}
		if len(t.numbered) < maxColumns {
			t.numbered = append(t.numbered, found)
		}
	}
	return found
}

// tableFor returns the named table, which the dump may not have created.
func (d *dump) tableFor(name Name) *table {
	t := d.tableNamed(name)
	if t == nil || t == sequenceTable || d.defining {
		t = &table{}
		d.addTable(name, t)
	}
	return t
}

func (d *dump) own(sequence Name, owner *columnName) {
	if owner != nil {
		d.tableFor(d.locate(owner.table)).number(owner.column).sequence = sequence
	}
}

// sequenceOf returns the sequence that a column owns, or else the name that PostgreSQL would give it.
func (d *dump) sequenceOf(c columnName) Name {
	if t := d.tableNamed(c.table); t != nil {
		if found := t.find(lower(c.column.Text)); found != nil && found.sequence.Text != "" {
			name := found.sequence
			name.Pos = c.column.Pos
			return name
		}
	}
	return impliedName(c)
}

// impliedName is table_column_seq, with the longer part cut until it fits PostgreSQL's 63 bytes.
func impliedName(c columnName) Name {
	const room = 63 - len("__seq")
	table, column := c.table.Text, c.column.Text
	for len(table)+len(column) > room {
		if len(table) > len(column) {
			table = table[:len(table)-1]
		} else {
			column = column[:len(column)-1]
		}
	}
	name := c.table
	name.Pos, name.Text, name.Quoted = c.column.Pos, strings.ToValidUTF8(table+"_"+column+"_seq", ""), false
	return name
}

// write is a statement that gives a table rows, or changes some.
type write struct {
	name    Name   // of the table, if the write is kept for later
	table   *table // otherwise
	change  bool   // it is an UPDATE or a DELETE
	copied  bool   // it is a COPY, which fires triggers but no rules
	columns []string
	rows    int64 // may be uncounted
	// defaults and nulls count, for each place in a row, the rows that have DEFAULT or NULL there.
	defaults, nulls []int64
	lengths         []int64 // how many rows have each number of values
}

func (*write) statement() {}

// omitAll has the rows give no column a value. An empty list would mean all columns, so it lists one that cannot exist.
func (w *write) omitAll() { w.columns = append(w.columns[:0], "") }

func countAt(counts []int64, i int) int64 {
	if i < len(counts) {
		return counts[i]
	}
	return 0
}

func increment(counts []int64, i int) []int64 {
	if i >= maxColumns {
		return counts
	}
	for len(counts) <= i {
		counts = append(counts, 0)
	}
	counts[i]++
	return counts
}

// unfilled returns how many of the rows leave a column to its default.
func (w *write) unfilled(t *table, n *numbered) int64 {
	columns := w.columns
	if len(columns) == 0 {
		columns = t.columns
	}
	i := slices.Index(columns, n.column)
	switch {
	case i < 0 && len(columns) > 0:
		return w.rows
	case i < 0: // the dump has not told the order of the columns, so any DEFAULT may be this one's
		return slices.Max(append([]int64{countAt(w.lengths, 0)}, w.defaults...))
	}
	count := countAt(w.defaults, i)
	if n.onNull {
		count += countAt(w.nulls, i)
	}
	for _, short := range w.lengths[:min(i+1, len(w.lengths))] {
		count += short
	}
	return count
}

func (c *catalog) runWrite(w *write, times int64, how run) {
	t := w.table
	if t == nil {
		t = c.tableNamed(w.name)
	}
	if t == nil || t == sequenceTable || w.change && t.empty {
		return
	}
	triggers := t.onChange
	if !w.change {
		triggers, t.empty = t.onInsert, false
		for _, n := range t.numbered {
			c.runRoutine(n.fill, product(times, w.unfilled(t, n)), how)
		}
	}
	for _, trigger := range triggers {
		if !trigger.isRule || !w.copied {
			c.runRoutine(trigger, product(times, w.rows), how)
		}
	}
}
