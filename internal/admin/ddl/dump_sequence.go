package ddl

import (
	"bytes"
	"math"
	"slices"
)

// createSequence reads CREATE SEQUENCE from its second word.
func (d *dump) createSequence(orReplace, temporary bool) {
	start := d.start
	d.rejoin = true
	d.next()
	create := d.create()
	d.rejoin = false
	create.Name, create.OrReplace = d.locate(create.Name), orReplace
	d.endCreate(create)
	// Outside code, the mistake is the file's. Inside, it is more likely a variable.
	if d.inBlock && d.failure != nil {
		d.reportCreate(start, create.Name)
		return
	}
	if temporary {
		d.emit(&Skipped{create.Name, "a temporary sequence, which ends with its session, so not imported"})
		return
	}
	if d.sqlServer || lower(create.Name.Schema) == "dbo" || d.kind == terminator && d.followedBy("GO") {
		beginAtTheTypesEnd(&create.Options, start)
	}
	create.Current = d.givesPosition(create)
	d.own(create.Name, create.Options.owner)
	d.emit(create)
	d.addTable(create.Name, sequenceTable)
}

// beginAtTheTypesEnd gives a sequence of SQL Server its default bound. Where the other systems start
// and wrap at 1, it does so at its type's minimum, or at the maximum if it descends.
func beginAtTheTypesEnd(o *Options, pos Pos) {
	limits := signedRange(64)
	if o.Type != nil {
		if o.Type.Value == signedRange(8) { // read before the script had shown its system
			o.Type.Value = Range{Max: math.MaxUint8}
		}
		limits = o.Type.Value
	}
	bound, value := &o.Min, limits.Min
	if o.Increment != nil && o.Increment.Value < 0 {
		bound, value = &o.Max, limits.Max
	}
	if *bound == nil || (*bound).Value.Kind == Default {
		*bound = &Clause[Bound]{pos, Bound{Exact, value}}
	}
	o.notOracle = true
}

// endCreate allows for DBMS_METADATA, which quotes every name, spells out every
// option and by default prints no terminator. SQL*Plus by default cuts its
// output at 80 characters, and what is left would start again from 1.
func (d *dump) endCreate(create *Create) {
	whole := create.Options.Start != nil && create.Options.Cycle != nil
	quoted := create.Name.Quoted && !d.sqlServer && !d.mysql && d.depth == 0 && !create.Options.notOracle
	switch {
	case d.kind == terminator:
	case quoted && !whole && (d.kind == end || d.lineStart):
		d.failAt(d.start, `expected %s or ";", found %s; if SQL*Plus cut %s short, export it after SET LONG 100000 PAGESIZE 0`,
			optionsHint, d.describe(), create.Name)
	case d.lineStart && (quoted && d.kind != number || whole && d.kind == number):
	default:
		d.endSequence()
	}
}

// endSequence expects the end of a statement about a sequence, or else the start of the next.
func (d *dump) endSequence() {
	next := d.lineStart && slices.Contains(verbs, d.keyword()) || (d.sqlServer || d.inBlock) && d.isAny("IF", "ELSE", "END", "PRINT")
	if !next && !d.atBoundary() {
		d.expectEnd(optionsHint)
	}
}

// givesPosition reports whether START WITH is where a sequence stands. Oracle keeps no other start,
// so its tools and ora2pg write the position there, with the bounds or ORDER. So does H2, whose
// schema is PUBLIC. The other systems, like the script that first made it, write where it began.
func (d *dump) givesPosition(create *Create) bool {
	o := create.Options
	switch {
	case o.Start == nil:
		return false
	case d.ora2pg, create.Name.Schema == "PUBLIC":
		return true
	case o.notOracle, d.pgDump, d.mysql, d.sqlServer, o.Cache != nil && o.Cache.Value == 1:
		return false
	case o.Order != nil:
		return true
	case o.Min == nil || o.Max == nil || o.Max.Value.Value >= math.MaxInt64-1:
		return false
	}
	return o.Start.Value != 1 && o.Start.Value != o.Min.Value.Value && o.Start.Value != o.Max.Value.Value
}

// reportCreate reports a CREATE that the parser has failed on.
func (d *dump) reportCreate(start Pos, name Name) {
	why := d.resume()
	if named(name) || d.droppedAny {
		d.unreadable(start, name, why)
	} else {
		d.emit(&Skipped{Name{Pos: start, Text: "CREATE SEQUENCE"}, "the name is worked out when the file runs, so not imported"})
	}
	d.skipStatement()
}

func named(name Name) bool { return name.Text != "" && !isPlaceholder(name.Text) }

// unreadable reports a statement that moves the named sequence, or any if it has no name that can be read.
func (d *dump) unreadable(start Pos, name Name, why string) {
	if !named(name) {
		name = Name{}
	}
	name.Pos = start
	d.emit(&Unreadable{d.locate(name), why})
}

// alterSequence reads what follows ALTER SEQUENCE.
func (d *dump) alterSequence() {
	start := d.start
	d.db2 = d.db2 || d.kind == quotedName && bytes.HasSuffix(d.text, []byte(" ")) // db2look pads a schema
	alter := &Alter{IfExists: d.accept("IF") && d.expect("EXISTS"), Name: d.locate(joinName(d.parts("a sequence name")))}
	if d.rename(alter.Name) || d.is("OWNER") || d.is("SET") && (d.followedBy("LOGGED") || d.followedBy("UNLOGGED")) {
		d.skipRest()
		return
	}
	count := d.options(&alter.Options)
	if d.endSequence(); count == 0 {
		d.fail(optionsHint)
	}
	if o := &alter.Options; d.ora2pg && o.Start != nil && o.Restart == nil { // its export of SEQUENCE_VALUES means the position
		o.Restart = &Clause[*int64]{Pos: o.Start.Pos}
	}
	d.own(alter.Name, alter.Options.owner)
	d.emitAlter(start, alter)
}

// emitAlter emits an ALTER that the parser may have failed on.
func (d *dump) emitAlter(start Pos, alter *Alter) {
	alter.Options.owner, alter.Options.notOracle = nil, false
	switch why := d.resume(); {
	case why != "":
		d.unreadable(start, alter.Name, why)
		d.skipStatement()
	case alter.Options == Options{}:
	case !named(alter.Name):
		d.unreadable(start, alter.Name, "expected a sequence name, found "+describePlaceholder(alter.Name.Text))
	default:
		d.emit(alter)
		// Whether db2look's number has been handed out is not known, and a gap is the smaller harm.
		if restart := alter.Options.Restart; d.db2 && restart != nil && restart.Value != nil {
			d.emit(&SetVal{Name: alter.Name, Value: *restart.Value, Used: true})
		}
	}
}

func (d *dump) afterDrop() {
	if d.accept("SEQUENCE") {
		drop := &Drop{IfExists: d.accept("IF") && d.expect("EXISTS")}
		for more := true; more && len(drop.Names) <= MaxStatements; more = d.acceptSymbol(',') {
			drop.Names = append(drop.Names, d.locate(d.name()))
		}
		if d.resume() == "" {
			d.emit(drop)
		} else {
			d.droppedAny = true
		}
	}
	d.skipRest()
}

// rename reads RENAME TO or SET SCHEMA, if one follows the name of a table or a sequence.
func (d *dump) rename(name Name) bool {
	switch {
	case d.is("RENAME") && d.followedBy("TO"):
		d.next()
		d.renameTo(name)
	case d.is("SET") && d.followedBy("SCHEMA"):
		d.next()
		d.next()
		to := name
		to.Schema = d.identifier("a schema").Text
		d.emitRename(name, to)
	default:
		return false
	}
	return true
}

func (d *dump) renameTo(name Name) {
	d.expect("TO")
	d.emitRename(name, d.name())
}

func (d *dump) emitRename(name, to Name) {
	if d.resume() != "" || !named(name) {
		return
	}
	if to.Scope = name.Scope; to.Schema == "" {
		to.Schema = name.Schema
	}
	if table := d.tableNamed(name); table != nil {
		d.addTable(to, table)
	}
	d.emit(&Rename{name, to})
}

// afterRename reads Oracle's RENAME a TO b and MariaDB's RENAME TABLE a TO b, c TO d.
func (d *dump) afterRename() {
	d.accept("TABLE")
	for more := d.isName(); more; more = d.acceptSymbol(',') {
		d.renameTo(d.locate(d.name()))
	}
	d.skipRest()
}

// setVal reads the arguments of SETVAL.
func (d *dump) setVal(start Pos) {
	mariaDB := d.isName() && d.following() != '(' && !d.is("PG_CATALOG") // elsewhere the name is a string
	call := &SetVal{Name: d.sequenceArgument(), Used: true}
	name := call.Name
	if d.failure != nil {
		name = Name{}
	}
	d.expectSymbol(',')
	call.Value = d.constant()
	if d.acceptSymbol(',') {
		if d.accept("IS_CALLED") { // a named argument
			d.expectSymbol('=')
			d.expectSymbol('>')
		}
		call.Used = d.boolean()
	}
	if d.acceptSymbol(',') {
		d.int64() // MariaDB's count of cycles
	}
	d.expectSymbol(')')
	call.OnlyForward = mariaDB
	if why := d.resume(); why != "" {
		d.unreadable(start, name, "in SETVAL, "+why)
	} else {
		d.emit(call)
	}
}

// maxParentheses is far more than the one pair that PostgreSQL puts around a value that it casts.
const maxParentheses = 16

// parenthesized calls read on a value that may stand in parentheses and have casts.
func (d *dump) parenthesized(read func()) {
	open := 0
	for open < maxParentheses && d.acceptSymbol('(') {
		open++
	}
	read()
	for d.casts(); open > 0; open-- {
		d.expectSymbol(')')
		d.casts()
	}
}

// constant reads a number, which may be in quotes.
func (d *dump) constant() (value int64) {
	d.parenthesized(func() {
		if d.kind != literal {
			value = d.int64()
			return
		}
		inner := parser{&lexer{source: sourceOf(d.text, d.start)}}
		inner.next()
		if value = inner.int64(); inner.failure != nil || inner.kind != end {
			d.fail("a whole number")
		}
		d.next()
	})
	return value
}

func (d *dump) boolean() bool {
	value := slices.Contains([]string{"1", "t", "true"}, d.lowered())
	if !value && !slices.Contains([]string{"0", "f", "false"}, d.lowered()) {
		d.fail("true or false")
	}
	d.next()
	d.casts()
	return value
}

// sequenceArgument reads the sequence that NEXTVAL or SETVAL is given.
func (d *dump) sequenceArgument() (name Name) {
	d.parenthesized(func() {
		if d.kind == literal {
			name = d.locate(d.nameArgument())
			return
		}
		name = d.locate(d.name())
		switch {
		case lower(name.Text) == "pg_get_serial_sequence" && d.acceptSymbol('('):
			table := d.locate(d.stringArgument())
			d.expectSymbol(',')
			name = d.sequenceOf(columnName{table, d.stringArgument()})
			d.expectSymbol(')')
		case d.mysql || d.tableNamed(name) == sequenceTable:
		case d.inBlock || d.pgDump:
			// Only MariaDB names a sequence without quotes. Elsewhere this is a variable or a column.
			d.failAt(name.Pos, "expected a sequence name in quotes, found %.40q", name.String())
		default:
			d.guessed = true
		}
	})
	if !d.isSymbol(',') && !d.isSymbol(')') {
		d.fail("a sequence name alone")
	}
	return name
}

func (d *dump) stringArgument() Name {
	if d.kind != literal {
		d.fail("a name in quotes")
	}
	return d.nameArgument()
}
