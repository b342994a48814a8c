package ddl

import (
	"slices"
)

// tableName reads the name of a table, which may hold a placeholder. It is not ok if none stands here.
func (d *dump) tableName() (name Name, ok bool) {
	name = d.locate(joinName(d.parts("a table")))
	return name, d.resume() == ""
}

// createTable reads what follows CREATE TABLE.
func (d *dump) createTable(temporary bool) {
	ifNotExists := d.accept("IF") && d.accept("NOT") && d.accept("EXISTS")
	name, ok := d.tableName()
	if !ok {
		d.skipStatement()
		return
	}
	t := &table{empty: true}
	if old := d.tables[d.ownKey(name)]; ifNotExists && old != nil && old != sequenceTable {
		t.numbered, t.onInsert, t.onChange, t.empty = old.numbered, old.onInsert, old.onChange, old.empty
	}
	d.rejoin = true
	for more := d.acceptSymbol('('); more; more = d.acceptSymbol(',') {
		if d.accept("LIKE") {
			d.inherit(t)
		}
		if d.isName() && !d.isAny(constraints...) && !temporary {
			d.column(t, name, true)
		}
		d.skipElement()
	}
	d.rejoin = false
	if len(t.columns) > 0 && t.columns[0] == sequenceTable.columns[0] {
		t = sequenceTable
		d.emit(&Create{Name: name, Implicit: true})
	} else if len(t.columns) <= 3 && slices.ContainsFunc(t.columns, isCounterColumn) {
		d.emit(&Skipped{name, "seems to be a table of counters, which is not imported; see docs/sequences.md"})
	}
	d.addTable(name, t)
	for more := !d.atBoundary(); more; more = d.step() {
		if d.isAny("INHERITS", "OF", "LIKE") && t != sequenceTable && d.step() { // OF is PARTITION OF
			d.inherit(t)
		}
		if d.is("AS") && d.step() && d.isAny("SELECT", "WITH") || d.is("SELECT") {
			t.empty = false
			d.query()
		}
		if d.atBoundary() {
			return
		}
	}
}

// isCounterColumn knows the counter tables of Hibernate, Vitess, MyCat, CosId and Spring Batch.
func isCounterColumn(name string) bool {
	return slices.Contains([]string{"next_val", "next_id", "current_value", "last_max_id", "unique_key"}, name)
}

var constraints = []string{"CONSTRAINT", "PRIMARY", "UNIQUE", "FOREIGN", "CHECK", "INCLUDING", "EXCLUDING"}

// inherit gives a table the columns and defaults of the one that is named here.
func (d *dump) inherit(t *table) {
	if name, ok := d.tableName(); ok {
		if parent := d.tableNamed(name); parent != nil && len(t.columns)+len(parent.columns) <= maxColumns && len(t.numbered)+len(parent.numbered) <= maxColumns {
			t.columns = slices.Concat(parent.columns, t.columns)
			for _, n := range parent.numbered {
				t.numbered = append(t.numbered, new(*n))
			}
		}
	}
}

// element calls read at each token up to the comma or parenthesis that ends a column or a constraint.
// If read consumes anything, it says so, and it closes the parentheses that it opens.
func (d *dump) element(read func() bool) {
	for open := 0; open > 0 || !d.isSymbol(',') && !d.isSymbol(')'); {
		switch {
		case d.inBlock && d.is("CASE"):
			d.skipCase()
		case d.atBoundary():
			return
		case d.isSymbol('('):
			open++
		case d.isSymbol(')'):
			open--
		case read():
			continue
		}
		d.next()
	}
}

func (d *dump) skipElement() { d.element(func() bool { return false }) }

// alterTable reads what follows ALTER TABLE.
func (d *dump) alterTable() {
	_ = d.accept("IF") && d.accept("EXISTS")
	d.accept("ONLY")
	name, ok := d.tableName()
	if !ok || d.rename(name) || d.isAny("OWNER", "DISABLE", "ENABLE") {
		d.skipRest()
		return
	}
	t := d.tableFor(name)
	for more := true; more; more = d.acceptSymbol(',') {
		d.alterColumns(t, name)
		d.element(func() bool {
			if d.is("AUTO_INCREMENT") {
				d.skipCounter(Name{Pos: d.start, Text: name.Text})
			}
			return false
		})
	}
	d.skipStatement()
}

// alterColumns reads one action of ALTER TABLE, if it is about columns.
func (d *dump) alterColumns(t *table, name Name) {
	if d.accept("RENAME") {
		d.accept("COLUMN")
		old := d.lowered()
		if d.acceptName(); d.accept("TO") {
			if i := slices.Index(t.columns, old); i >= 0 {
				t.columns[i] = d.lowered()
			}
			if n := t.find(old); n != nil {
				n.column = d.lowered()
			}
		}
		return
	}
	if d.accept("DROP") {
		if d.accept("COLUMN") {
			_ = d.accept("IF") && d.accept("EXISTS")
			t.columns = slices.DeleteFunc(t.columns, func(column string) bool { return column == d.lowered() })
		}
		return
	}
	adding := d.is("ADD")
	if d.atBoundary() || !d.isAny("ADD", "ALTER", "MODIFY", "CHANGE") {
		return
	}
	if d.next(); d.accept("CONSTRAINT") {
		d.acceptName()
	}
	d.accept("COLUMN")
	_ = d.accept("IF") && d.accept("NOT")
	d.accept("EXISTS")
	switch {
	case d.accept("DEFAULT"): // SQL Server's ADD DEFAULT (value) FOR column
		if fill := d.defaultValue(); fill != nil && d.accept("FOR") {
			t.number(Name{Text: string(d.text)}).fill = fill
		}
	case d.acceptSymbol('('): // Oracle's list
		for more := true; more; more = d.acceptSymbol(',') {
			d.column(t, name, adding)
		}
		d.acceptSymbol(')')
	case d.isName() && !d.isAny(constraints...):
		d.column(t, name, adding)
	}
}

// truncate reads what follows TRUNCATE, whose RESTART IDENTITY restarts the sequences that the tables own.
func (d *dump) truncate() {
	var owned []Name
	d.accept("TABLE")
	for more := d.isName(); more && len(owned) <= MaxStatements; more = d.acceptSymbol(',') {
		d.accept("ONLY")
		name, _ := d.tableName()
		if t := d.tableNamed(name); t != nil {
			for _, n := range t.numbered {
				owned = append(owned, n.sequence)
			}
		}
	}
	for _, name := range owned {
		if name.Pos = d.start; d.is("RESTART") && name.Text != "" {
			d.emit(&Alter{Name: name, IfExists: true, Options: Options{Restart: &Clause[*int64]{Pos: d.start}}})
		}
	}
	d.skipRest()
}

// createSynonym reads what follows CREATE SYNONYM, which may stand for a table or a sequence.
func (d *dump) createSynonym() {
	if name, ok := d.tableName(); ok && d.accept("FOR") {
		meant, ok := d.tableName()
		if t := d.tableNamed(meant); ok && t != nil && t != sequenceTable {
			d.addTable(name, t)
		} else if ok && lower(meant.Text) != lower(name.Text) {
			d.synonyms[lower(name.Text)] = meant
			d.size++
		}
	}
	d.skipRest()
}
