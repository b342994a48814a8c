package ddl

import (
	"bytes"
	"io"
	"iter"
	"slices"
	"strings"
)

// Dump streams whatever in a file creates or moves a counter, in the order in which a database would
// run it. That takes following the file: a row moves a sequence if its table has a default or a
// trigger that draws from it, and a routine's body counts only where it is called. So tables and
// routines are kept in memory, and rows are not. An error is the last thing yielded.
func Dump(r io.Reader) iter.Seq2[Statement, error] {
	return func(yield func(Statement, error) bool) {
		d := dump{parser: parser{newLexer(r)}, catalog: newCatalog(yield)}
		for d.next(); d.kind != end && !d.stopped; {
			d.statement()
			if d.size > MaxStatements {
				d.failAt(d.start, "a dump holds at most %d tables, sequences and statements of routines that use them; split it", MaxStatements)
			}
		}
		if err := d.fault(); err != nil && !d.stopped {
			yield(nil, err)
		}
	}
}

// dump reads a file, or a string in it that holds SQL.
type dump struct {
	parser
	*catalog
	context

	depth  int // how many strings this text is inside of
	nested int // and how many statements the token is inside of
	// held is what the strings seen lately would do if they were run. Code often builds a statement first.
	held      routine
	executing bool // the statement at hand runs a string that it does not spell out
	guessed   bool // it has taken a word without quotes for a sequence that the file has not defined
	target    target
}

// context says how the statement at hand is run.
type context struct {
	into     *routine // is given its effects, if it does not run now
	defining bool     // it is part of a routine or a default, which may use what is defined later
	inBlock  bool     // it is in procedural code, so perhaps under a condition
	inLoop   bool
}

// verbs start statements, whose quotes may span lines. Between statements, a
// line that starts with anything else is a title, a column header or a command
// to SQL*Plus or psql, in which an apostrophe is only an apostrophe.
var verbs = []string{
	"ALTER", "BEGIN", "CALL", "COMMENT", "COPY", "CREATE", "DECLARE", "DELETE", "DO", "DROP", "EXEC", "EXECUTE", "GRANT",
	"INSERT", "LOCK", "MERGE", "REPLACE", "REVOKE", "SELECT", "SET", "UNLOCK", "UPDATE", "USE", "WITH",
}

// statement reads what stands outside procedural code, and consumes at least one token.
func (d *dump) statement() {
	switch {
	case d.kind == terminator:
		d.terminate()
	case d.sqlStatement():
		d.endExecution()
	case d.opensBlock():
		d.runBlock()
	case d.clientCommand():
	case d.isAny("LOCK", "UNLOCK"):
		d.next()
		d.skipStatement()
	default:
		d.skipStrayLine()
	}
}

// sqlStatement reads a statement that may also stand in procedural code, if one starts here.
func (d *dump) sqlStatement() bool {
	switch {
	case d.kind != word:
		return false
	case d.is("INSERT"), d.is("REPLACE") && d.following() != '(':
		d.insert()
	case d.accept("CREATE"):
		d.afterCreate()
	case d.accept("ALTER"):
		d.afterAlter()
	case d.accept("DROP"):
		d.afterDrop()
	case d.accept("RENAME"):
		d.afterRename()
	case d.accept("TRUNCATE"):
		d.truncate()
	case d.is("COPY"):
		d.copyRows(false)
	case d.isAny("EXEC", "EXECUTE", "CALL", "PREPARE"):
		d.execute()
	case d.is("DO") && !d.inBlock:
		d.do()
	case d.isAny("SELECT", "WITH", "UPDATE", "DELETE", "MERGE", "PERFORM", "VALUES"), d.is("LOAD") && d.followedBy("DATA"),
		d.is("BULK") && d.followedBy("INSERT"):
		d.query()
	case d.isAny("GRANT", "REVOKE", "DENY", "AUDIT", "NOAUDIT"):
		d.skipPrivileges()
	case d.accept("COMMENT"):
		d.skipStatement()
	default:
		return false
	}
	return true
}

// modifiers stand between CREATE and the kind of thing that it creates.
var modifiers = []string{
	"OR", "REPLACE", "ALTER", "EDITIONABLE", "NONEDITIONABLE", "UNLOGGED", "GLOBAL", "LOCAL", "PRIVATE", "TEMP", "TEMPORARY",
	"CACHED", "MEMORY", "FOREIGN", "CONSTRAINT", "AGGREGATE", "FORCE", "PUBLIC",
}

func (d *dump) afterCreate() {
	orReplace, temporary := d.is("OR"), false
	for d.isAny(modifiers...) {
		temporary = temporary || d.isAny("TEMP", "TEMPORARY")
		d.next()
	}
	if d.is("DEFINER") {
		for !d.atBoundary() && !d.is("VIEW") && !d.isAny(routineKinds...) {
			d.next()
		}
	}
	switch {
	case d.isAny("SEQUENCE", "GENERATOR"):
		d.createSequence(orReplace, temporary)
	case d.accept("TABLE"):
		d.createTable(temporary)
	case d.isAny(routineKinds...), d.is("TYPE") && d.followedBy("BODY"):
		d.defineRoutine()
	case d.accept("SYNONYM"):
		d.createSynonym()
	case d.isAny("VIEW", "DOMAIN"):
		d.defineExpression()
	case d.is("MATERIALIZED") && d.followedBy("VIEW"):
		d.query()
	default:
		d.skipStatement()
	}
}

func (d *dump) afterAlter() {
	switch {
	case d.accept("SEQUENCE"):
		d.alterSequence()
	case d.accept("TABLE"):
		d.alterTable()
	case d.accept("SESSION"):
		d.set()
	case d.sqlServer && d.isAny(routineKinds...):
		d.defineRoutine()
	default:
		d.skipStatement()
	}
}

// maxNesting is deeper than real code and queries nest.
const maxNesting = 1000

// nest bounds the recursion of whatever can hold another of its kind. The caller defers the result.
func (d *dump) nest() (leave func()) {
	if d.nested++; d.nested > maxNesting {
		d.failAt(d.start, "statements are nested more than %d deep here: check that each routine before this has its END", maxNesting)
		d.mistake = nil
	}
	return func() { d.nested-- }
}

// locate gives a name what the file has said of where its names belong.
func (d *dump) locate(name Name) Name {
	if name.Scope = d.scope; name.Schema == "" {
		name.Schema = d.used
	}
	return name
}

// atBoundary reports whether a statement has ended: at its terminator or, as
// exports and SQL Server's scripts may have none, where the next one starts.
func (d *dump) atBoundary() bool {
	switch {
	case d.kind != word:
		// psql's \g, \gset and \gexec end a statement. A terminal's colour code may hide the start of one.
		return d.kind == end || d.kind == terminator || d.isSymbol('\\') && d.at(0) == 'g' || d.isSymbol('\x1b') && d.lineStart
	case d.is("CREATE"):
		return d.lineStart || d.followedBy("SEQUENCE")
	case d.is("ALTER"), d.is("DROP"):
		return d.followedBy("SEQUENCE") || d.followedBy("TABLE")
	case d.inBlock && d.isAny("BEGIN", "END", "LOOP"):
		return true
	}
	return d.lineStart && (d.is("INSERT") || d.sqlServer && (d.isAny(sqlServerVerbs...) || d.is("SET") && d.following() == '@'))
}

var sqlServerVerbs = []string{"SELECT", "UPDATE", "MERGE", "EXEC", "EXECUTE", "DECLARE", "IF", "WHILE", "BEGIN", "DBCC", "PRINT"}

// filler is most of what lies between the strings of an INSERT, and is not worth making tokens of.
var filler = setOf(func(b byte) bool { return strings.IndexByte("0123456789(),. ", b) >= 0 })

// step moves on to the next word, string or unusual symbol of a statement, and returns false at its end.
func (d *dump) step() bool {
	d.skipRun(filler)
	d.next()
	return !d.atBoundary()
}

// skipStatement steps over the rest of a statement that runs no expression.
func (d *dump) skipStatement() {
	for more := !d.atBoundary(); more; more = d.step() {
		if d.inBlock && d.is("CASE") {
			d.skipCase()
		}
	}
}

// skipCase stops at the END of a CASE, which would otherwise be taken for a block's.
func (d *dump) skipCase() {
	for open := 1; open > 0 && d.kind != end && d.kind != terminator; {
		if d.next(); d.is("CASE") {
			open++
		} else if d.is("END") {
			open--
		}
	}
}

// skipPrivileges steps over GRANT and its like, in whose list CREATE SEQUENCE creates nothing.
func (d *dump) skipPrivileges() {
	for inList := true; ; {
		if run := bytes.TrimRight(d.skipRun(filler), " "); len(run) > 0 {
			inList = run[len(run)-1] == ','
		}
		if d.next(); d.atBoundary() && (!inList || d.kind != word) {
			return
		}
		inList = d.isSymbol(',')
	}
}

// skipRest steps to the end of a statement whose head has been read. Where a terminator is missing, the next line may start another.
func (d *dump) skipRest() {
	if !d.lineStart || !slices.Contains(verbs, d.keyword()) {
		d.skipStatement()
	}
}
