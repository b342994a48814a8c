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
		d.emit(&Skipped{name, "seems to be a table of counters, which is not imported; see docs/moving-in.md"})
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

// serialBits has PostgreSQL's types that imply a sequence.
var serialBits = map[string]int{"SMALLSERIAL": 16, "SERIAL2": 16, "SERIAL": 32, "SERIAL4": 32, "BIGSERIAL": 64, "SERIAL8": 64}

// column reads a column's name, and its definition or the changes to it.
func (d *dump) column(t *table, tableName Name, adding bool) {
	c := columnName{tableName, d.identifier("a column")}
	if d.resume() != "" {
		return
	}
	if adding && len(t.columns) < maxColumns {
		t.columns = append(t.columns, lower(c.column.Text))
	}
	if bits := serialBits[d.keyword()]; bits > 0 && d.mysql {
		d.skipColumn(c)
	} else if bits > 0 {
		d.addIdentity(t, c, &Create{Name: impliedName(c), Implicit: true, Options: Options{Type: &Clause[Range]{d.start, signedRange(bits)}}})
	}
	onNull := false
	d.element(func() bool {
		switch {
		case d.kind != word:
			return false
		case d.is("ON") && d.followedBy("NULL"), d.is("NULL_TO_DEFAULT"):
			onNull = true
			d.next()
		case d.is("BY") && d.followedBy("DEFAULT"), d.isAny("DROP", "REFERENCES", "CONSTRAINT"):
			d.next()
			d.acceptName()
		case d.accept("AS"):
			if d.is("IDENTITY") {
				d.identity(t, c, adding)
			}
		case d.isAny("AUTO_INCREMENT", "AUTOINCREMENT"), d.is("IDENTITY") && (adding || d.following() == '('):
			d.skipColumn(c)
			d.next()
		case d.accept("DEFAULT"):
			onNull = d.accept("ON") && d.accept("NULL") || onNull
			if fill := d.defaultValue(); fill != nil {
				t.number(c.column).fill = fill
			}
		case !adding && (d.is("RESTART") || d.is("SET") && slices.ContainsFunc(identityOptions, d.followedBy)):
			start, alter := d.start, &Alter{Name: d.sequenceOf(c)}
			for d.accept("SET"); d.option(&alter.Options); {
				d.accept("SET")
			}
			d.emitAlter(start, alter)
		case !adding && d.accept("USING"): // converts every row
			d.repeatAll(d.defaultValue(), uncounted, c.column.Pos)
		default:
			return false
		}
		return true
	})
	if n := t.find(lower(c.column.Text)); n != nil {
		if n.onNull = n.onNull || onNull; adding && !t.empty {
			d.repeatAll(n.fill, uncounted, c.column.Pos) // the rows that are there get numbers
		}
	}
}

func (d *dump) acceptName() {
	if d.isName() && !d.atBoundary() {
		d.next()
	}
}

// identityOptions follow SET where ALTER COLUMN changes the column's sequence.
var identityOptions = []string{"INCREMENT", "START", "MINVALUE", "MAXVALUE", "CYCLE", "CACHE", "NO"}

func (d *dump) skipColumn(c columnName) {
	d.skipCounter(Name{Pos: c.column.Pos, Text: c.table.Text + "." + c.column.Text})
}

func (d *dump) skipCounter(name Name) {
	d.emit(&Skipped{name, "the table's own counter (AUTO_INCREMENT or IDENTITY), so not imported; see `idalloc adopt`"})
}

// afterDefault are the words that end a column's default.
var afterDefault = []string{"NOT", "NULL_TO_DEFAULT", "FOR", "GENERATED", "CHECK", "REFERENCES", "PRIMARY", "UNIQUE", "CONSTRAINT", "AUTO_INCREMENT", "IDENTITY", "COMMENT", "ON"}

// defaultValue reads an expression of a column, and returns what it does, or nil for nothing.
func (d *dump) defaultValue() *routine {
	outer, fill := d.context, routine{}
	d.into, d.defining, d.inLoop = &fill, true, false
	for open := 0; !d.atBoundary() && (open > 0 || !d.isSymbol(',') && !d.isSymbol(')') && !d.isAny(afterDefault...)); {
		switch {
		case d.isSymbol('('):
			open++
		case d.isSymbol(')'):
			open--
		case d.inBlock && d.is("CASE"):
			d.skipCase()
		case d.inspect():
			continue
		}
		d.next()
	}
	d.context = outer
	// A default can only call what exists, so the calls of built-in functions need not be kept.
	effects := slices.DeleteFunc(fill.effects, func(e effect) bool {
		call, isCall := e.statement.(*call)
		return isCall && d.routines[call.name] == nil
	})
	if len(effects) == 0 {
		return nil
	}
	return &routine{effects: effects}
}

// identity reads IDENTITY and its options, which Oracle's exports leave without parentheses and DB2 parts with commas.
func (d *dump) identity(t *table, c columnName, adding bool) {
	start := d.start
	d.next()
	create := &Create{Name: impliedName(c), Implicit: true}
	if !adding {
		create.Name = d.sequenceOf(c)
	}
	enclosed := d.acceptSymbol('(')
	for more := true; more; more = d.option(&create.Options) || enclosed && d.acceptSymbol(',') || d.is("SEQUENCE") && enclosed {
		if enclosed && d.accept("SEQUENCE") && d.expect("NAME") {
			create.Name, create.Implicit = d.locate(d.name()), false
		}
	}
	if enclosed {
		d.expectSymbol(')')
	} else if d.kind == number {
		d.fail(optionsHint)
	}
	create.Current = d.givesPosition(create)
	if why := d.resume(); why != "" {
		d.unreadable(start, create.Name, why)
		for enclosed && !d.atBoundary() && !d.acceptSymbol(')') {
			d.skipElement()
			d.acceptSymbol(',')
		}
		return
	}
	if old := t.find(lower(c.column.Text)); adding || old == nil || old.fill == nil || !create.Implicit {
		d.addIdentity(t, c, create)
		return
	}
	// Oracle's MODIFY changes the identity that is there, and its START WITH restarts it.
	if o := &create.Options; o.Start != nil {
		o.Restart = &Clause[*int64]{Pos: o.Start.Pos}
	}
	d.emitAlter(start, &Alter{Name: create.Name, Options: create.Options})
}

func (d *dump) addIdentity(t *table, c columnName, create *Create) {
	if !named(create.Name) {
		d.emit(&Skipped{create.Name, "not imported, for " + describePlaceholder(create.Name.Text)})
		return
	}
	d.emit(create)
	n := t.number(c.column)
	n.sequence, n.fill = create.Name, &routine{effects: []effect{{&Draw{Name: create.Name}, 1}}}
}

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
