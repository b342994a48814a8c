package ddl

import (
	"bytes"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// verbs start statements, whose quotes may span lines. Between statements, a
// line that starts with anything else is a title, a column header or a command
// to SQL*Plus or psql, in which an apostrophe is only an apostrophe.
var verbs = []string{
	"ALTER", "BEGIN", "CALL", "COMMENT", "COPY", "CREATE", "DECLARE", "DELETE", "DO", "DROP", "GRANT", "INSERT",
	"LOCK", "MERGE", "REPLACE", "REVOKE", "SELECT", "SET", "UNLOCK", "UPDATE", "USE", "WITH",
}

// blocks are what Oracle ends with a slash, since they have semicolons inside.
var blocks = []string{"FUNCTION", "PACKAGE", "PROCEDURE", "TRIGGER", "TYPE"}

var createModifiers = []string{"OR", "REPLACE", "EDITIONABLE", "NONEDITIONABLE", "UNLOGGED"}

// Dump streams the *Create, *Alter and *SetVal statements of an Oracle export or
// of a MariaDB or PostgreSQL dump, in constant memory. Other statements are
// skipped. An error is the last thing yielded.
func Dump(r io.Reader) iter.Seq2[Statement, error] {
	return func(yield func(Statement, error) bool) {
		d := dump{parser: parser{newLexer(r)}}
		count := 0
		for d.next(); d.kind != end; {
			start := d.start
			statement := d.statement()
			if statement == nil || d.fault() != nil {
				continue
			}
			if count++; count > MaxStatements {
				d.failAt(start, "a dump holds at most %d sequence statements; split it", MaxStatements)
			} else if !yield(statement, nil) {
				return
			}
		}
		if err := d.fault(); err != nil {
			yield(nil, err)
		}
	}
}

type dump struct {
	parser
	database string // from USE, the prefix of names that have none
	inBlock  bool   // inside PL/SQL, where a line may start with anything
}

// statement consumes at least one token, and returns nil for what is not about a sequence.
func (d *dump) statement() Statement {
	switch {
	case d.kind == terminator:
		d.inBlock = d.inBlock && d.text[0] != '/'
		d.next()
	case d.accept("CREATE"):
		return d.afterCreate()
	case d.accept("ALTER"):
		return d.afterAlter()
	case d.accept("SELECT"), d.accept("DO"):
		return d.afterSelect()
	case d.is("COPY"):
		d.skipCopy()
	case d.is("DELIMITER"):
		d.readDelimiter()
	case d.is("SET") && !d.inBlock:
		d.skipSet()
	case d.accept("USE"):
		d.database = string(d.text)
		d.skipStatement()
	case d.accept("BEGIN"), d.accept("DECLARE"):
		d.inBlock = d.inBlock || d.kind != terminator
		d.skipStatement()
	case d.is("SQL") && d.at(0) == '>': // SQL*Plus echoes its prompt
		d.skip(1)
		d.next()
	case d.inBlock || slices.Contains(verbs, d.keyword()):
		d.next()
		d.skipStatement()
	default:
		d.skipStrayLine()
	}
	return nil
}

var (
	// remarks start lines of SQL*Plus that may say anything.
	remarks = []string{"PROMPT", "PRO", "REM", "REMARK"}
	// buried is what must not get lost behind a table's border, a label or colour codes.
	buried = regexp.MustCompile(`CREATE SEQUENCE +\S|SETVAL\(|setval\(`)
)

func (d *dump) skipStrayLine() {
	line := d.peek(maxToken)
	if i := bytes.IndexAny(line, "\r\n"); i >= 0 {
		line = line[:i]
	}
	if !slices.Contains(remarks, d.keyword()) && (buried.Match(d.text) || buried.Match(line)) {
		d.failAt(d.start, "expected a sequence's statement at the start of its line, found %s: remove what stands around it", d.describe())
	}
	d.skipLine()
	d.next()
}

func (d *dump) afterCreate() Statement {
	for slices.Contains(createModifiers, d.keyword()) {
		d.next()
	}
	if !d.is("SEQUENCE") {
		d.inBlock = slices.Contains(blocks, d.keyword())
		d.skipStatement()
		return nil
	}
	d.inBlock, d.rejoin = false, true
	d.next()
	create := d.create()
	d.rejoin = false
	d.qualify(&create.Name)
	d.endCreate(create)
	return create
}

// endCreate allows for DBMS_METADATA, which quotes every name, spells out every
// option and by default prints no terminator. SQL*Plus by default cuts its
// output at 80 characters, and what is left would start again from 1.
func (d *dump) endCreate(create *Create) {
	whole := create.Options.Start != nil && create.Options.Cycle != nil
	switch {
	case d.kind == terminator:
	case create.Name.Quoted && !whole && (d.kind == end || d.lineStart):
		d.failAt(d.start, `expected %s or ";", found %s; if SQL*Plus cut %s short, export it after SET LONG 100000 PAGESIZE 0`,
			optionsHint, d.describe(), create.Name)
	case d.lineStart && (create.Name.Quoted && d.kind != number || whole && d.kind == number || slices.Contains(verbs, d.keyword())):
	default:
		d.expectEnd(optionsHint)
	}
}

func (d *dump) afterAlter() Statement {
	if !d.accept("SEQUENCE") {
		return d.identityColumn()
	}
	alter := &Alter{IfExists: d.accept("IF") && d.expect("EXISTS"), Name: d.name()}
	if d.is("OWNER") || d.is("SET") {
		d.skipStatement()
		return nil
	}
	d.qualify(&alter.Name)
	d.options(&alter.Options, true)
	d.expectEnd(optionsHint)
	if alter.Options == (Options{}) {
		return nil
	}
	return alter
}

// identityColumn finds pg_dump's ALTER TABLE ... AS IDENTITY (SEQUENCE NAME name options).
func (d *dump) identityColumn() Statement {
	for !d.atBoundary() {
		if !d.accept("IDENTITY") {
			d.step()
		} else if d.acceptSymbol('(') && d.accept("SEQUENCE") && d.accept("NAME") {
			create := d.create()
			d.accept("LOGGED")
			d.accept("UNLOGGED")
			d.options(&create.Options, false)
			d.expectSymbol(')')
			return create
		}
	}
	return nil
}

func (d *dump) afterSelect() Statement {
	if d.accept("pg_catalog") {
		d.acceptSymbol('.')
	}
	if !d.accept("SETVAL") || !d.acceptSymbol('(') {
		d.skipStatement()
		return nil
	}
	call := &SetVal{Name: d.nameArgument(), Used: true}
	d.qualify(&call.Name)
	d.expectSymbol(',')
	call.Value = d.int64()
	if d.acceptSymbol(',') {
		call.Used = d.boolean()
	}
	if d.acceptSymbol(',') {
		d.int64() // MariaDB's count of cycles
	}
	d.expectSymbol(')')
	if d.accept("AS") {
		d.identifier("a column alias")
	}
	if d.kind != terminator && d.kind != end {
		d.fail(`";"`)
	}
	return call
}

func (d *dump) boolean() bool {
	defer d.next()
	switch string(d.text) {
	case "1", "t", "true", "TRUE", "True":
		return true
	case "0", "f", "false", "FALSE", "False":
	default:
		d.fail("true or false")
	}
	return false
}

func (d *dump) qualify(name *Name) {
	if name.Schema == "" {
		name.Schema = d.database
	}
}

// atBoundary reports whether a statement has ended: at its terminator or, as
// exports may have none, at a line that starts with CREATE.
func (d *dump) atBoundary() bool {
	return d.kind == end || d.kind == terminator || d.lineStart && d.delimiter == "" && d.is("CREATE")
}

// filler is most of what lies between the strings of an INSERT, and is not worth making tokens of.
var filler = setOf(func(b byte) bool { return strings.IndexByte("0123456789(),. ", b) >= 0 })

// step moves on within a statement. In a list of privileges, CREATE starts nothing.
func (d *dump) step() {
	inList := d.isSymbol(',')
	if run := bytes.TrimRight(d.skipRun(filler), " "); len(run) > 0 {
		inList = run[len(run)-1] == ','
	}
	if d.next(); inList && d.is("CREATE") {
		d.next()
	}
}

func (d *dump) skipStatement() {
	for !d.atBoundary() {
		d.step()
	}
}

// skipSet stops at the end of the line too, since SQL*Plus's SET has no terminator.
func (d *dump) skipSet() {
	d.next()
	standardStrings := d.is("standard_conforming_strings")
	for d.kind != end && d.kind != terminator && !d.lineStart {
		if standardStrings {
			d.backslashes = string(d.text) == "off"
		}
		d.next()
	}
}

// skipCopy steps over COPY ... FROM stdin and its rows, which are not SQL.
func (d *dump) skipCopy() {
	start, hasRows := d.start, false
	for ; !d.atBoundary(); d.step() {
		hasRows = hasRows || d.is("stdin")
	}
	if !hasRows {
		return
	}
	for d.skipLine(); !d.startsWith(`\.`) || !d.endsLine(2); d.skipLine() {
		if d.at(0) < 0 {
			d.failAt(start, `expected \. to end the rows of this COPY, found the end of the input: the dump is cut short`)
			return
		}
	}
	d.skipLine()
	d.inBlock = false
	d.next()
}

func (d *dump) readDelimiter() {
	d.skip(d.blanks(0))
	n := 0
	for n < 16 && d.at(n) > ' ' {
		n++
	}
	if d.delimiter = string(d.peek(n)); d.delimiter == ";" {
		d.delimiter = ""
	}
	d.mysql, d.inBlock = true, false
	d.skipLine()
	d.next()
}
