package ddl

import (
	"regexp"
	"slices"
)

var routineKinds = []string{"FUNCTION", "PROCEDURE", "PROC", "TRIGGER", "PACKAGE", "EVENT", "RULE"}

// condition follows the IF or WHILE of SQL Server, and not that of a sentence.
var condition = regexp.MustCompile(`(?i)^[\s\pZ]*(\(|@|NOT[\s\pZ]+EXISTS|\w+[\s\pZ]*\(|$)`)

// opensBlock reports whether procedural code starts here.
func (d *dump) opensBlock() bool {
	return d.isAny("BEGIN", "DECLARE") || d.isAny("IF", "WHILE", "ELSE") && (d.sqlServer || condition.Match(d.restOfLine())) ||
		d.isSymbol('<') && d.at(0) == '<' // a label
}

// runBlock reads procedural code that runs where it stands.
func (d *dump) runBlock() {
	outer := d.context
	d.inBlock = true
	d.block(&nesting{})
	d.context = outer
}

// nesting follows procedural code to its end, since a semicolon does not show that.
type nesting struct {
	// open has an entry for each END to come. It is true while declarations are read, whose BEGIN opens nothing more.
	open        []bool
	parentheses int
	header      bool // AS or IS would start the declarations of a routine
	inPackage   bool // each routine that it declares is one of its own
	toBatchEnd  bool // only the end of the batch or the string ends the code
}

func (n *nesting) declaring() bool { return len(n.open) > 0 && n.open[len(n.open)-1] }

func (n *nesting) push(declaring bool) {
	if n.header = false; len(n.open) < maxNesting {
		n.open = append(n.open, declaring)
	}
}

// block reads procedural code, and reports whether it had a proper end.
func (d *dump) block(n *nesting) bool {
	defer d.nest()()
	defer func(was bool) { d.inPLSQL = was }(d.inPLSQL)
	for !d.endsBatch() && !d.stopped && d.size <= MaxStatements {
		d.inPLSQL = d.depth == 0 && len(n.open) > 0
		switch {
		case d.kind == terminator:
			d.endExecution()
			if n.header, n.parentheses = false, 0; len(n.open) == 0 && !n.toBatchEnd {
				return true
			}
			d.next()
		case d.isSymbol('('):
			n.parentheses++
			d.next()
		case d.isSymbol(')'):
			n.parentheses--
			d.next()
		case d.is("CREATE") && d.lineStart && !n.toBatchEnd && (n.declaring() || len(n.open) == 0 && d.defining):
			return len(n.open) == 0
		case n.parentheses <= 0 && d.structure(n):
		case n.header && n.parentheses > 0: // a parameter
			d.next()
		case d.isAny("RAISE", "PRINT", "RAISERROR", "DBMS_OUTPUT", "RAISE_APPLICATION_ERROR"): // their strings are only shown
			d.values(nil)
		case d.sqlStatement():
			n.header, n.parentheses = false, 0
		case !d.hold() && !d.inspect():
			d.next()
		}
	}
	d.endExecution()
	return d.kind != end || len(n.open) == 0 || n.toBatchEnd
}

var loopVariable = regexp.MustCompile(`(?i)^[\s\pZ]+\w+[\s\pZ]+(IN|AS)\b`)

var transactionWords = []string{"TRANSACTION", "TRAN", "WORK", "ISOLATION", "READ", "DISTRIBUTED", "DEFERRED", "IMMEDIATE", "EXCLUSIVE"}

// structure reads a word that opens or closes a part of procedural code, if this is one.
func (d *dump) structure(n *nesting) bool {
	switch {
	case d.kind != word:
		return false
	case d.accept("BEGIN"):
		if d.kind == terminator || d.isAny(transactionWords...) {
			break
		}
		if n.declaring() {
			n.open = n.open[:len(n.open)-1]
		}
		n.push(false)
	case d.accept("CASE"):
		n.push(false)
	case d.accept("END"):
		if !d.lineStart && d.isAny("IF", "LOOP", "WHILE", "REPEAT", "FOR") {
			d.next()
			break
		}
		if n.open = n.open[:max(0, len(n.open)-1)]; d.isName() && !d.lineStart && (d.following() == ';' || d.is("CASE")) {
			d.next() // its name, which is no call
		}
	case d.is("DECLARE"):
		if d.next(); len(n.open) == 0 && !d.isSymbol('@') && !d.followedBy("CURSOR") && !d.is("GLOBAL") {
			n.push(true)
		}
	case n.header && (d.accept("AS") || d.accept("IS")):
		if d.kind == literal {
			d.body()
		} else if !d.isAny("LANGUAGE", "EXTERNAL", "CALLER", "OWNER", "NULL", "NOT", "TRUE", "FALSE", "DISTINCT") {
			n.push(true)
		}
	case n.declaring() && d.isAny("PROCEDURE", "FUNCTION"):
		if d.next(); n.inPackage && len(n.open) == 1 {
			d.into = d.routineNamed(d.lowered())
		}
		d.acceptName()
		n.header = true
	case d.isAny("LOOP", "WHILE", "FORALL", "GOTO"), d.is("REPEAT") && d.following() != '(', d.is("FOR") && loopVariable.Match(d.restOfLine()):
		d.inLoop = true // from here to the end of the code
		d.next()
	default:
		return false
	}
	return true
}

func (d *dump) routineNamed(name string) *routine {
	if d.routines[name] == nil {
		d.routines[name] = &routine{}
		d.size++
	}
	return d.routines[name]
}

// defineRoutine reads a routine from the word for its kind, and keeps what it would do.
func (d *dump) defineRoutine() {
	start, kind := d.start, d.keyword()
	d.next()
	d.accept("BODY")
	_ = d.accept("IF") && d.accept("NOT") && d.accept("EXISTS")
	name, ok := d.tableName()
	if !ok {
		d.skipStatement()
		return
	}
	n := &nesting{header: true, inPackage: kind == "PACKAGE" || kind == "TYPE", toBatchEnd: d.delimiter != "" || d.batches}
	var body *routine
	if kind == "TRIGGER" || kind == "RULE" {
		if body, n.header = d.trigger(), false; d.is("COMPOUND") {
			n.push(false)
		}
		body.isRule = kind == "RULE"
	} else {
		body = d.routineNamed(lower(name.Text))
	}
	outer, held, known := d.context, d.held, len(body.effects)
	d.context, d.held = context{into: body, defining: true, inBlock: true}, routine{}
	ended := d.block(n)
	d.context, d.held = outer, held
	if !ended { // what follows the routine may have been taken for its body
		d.giveUp(slices.Clone(body.effects[known:]), start, "cannot tell where this routine ends, and so what runs: end it with a line of / or GO")
	}
}

// trigger reads when and on what table a trigger fires, and returns its body, still empty.
func (d *dump) trigger() *routine {
	var onInsert, onChange bool
	var name Name
	for ; !d.atBoundary() || d.is("INSERT") || d.is("UPDATE"); d.next() {
		if d.is("ON") && name.Text == "" || d.is("TO") {
			if d.next(); !d.isAny("INSERT", "UPDATE", "DELETE") { // a rule's ON INSERT TO table
				name, _ = d.tableName()
			}
		}
		if d.isAny("BEGIN", "DECLARE", "EACH", "DO", "COMPOUND") || d.is("AS") && d.sqlServer || d.is("EXECUTE") && !d.followedBy("AS") || d.kind == terminator {
			break
		}
		onInsert, onChange = onInsert || d.is("INSERT"), onChange || d.isAny("UPDATE", "DELETE")
	}
	body := &routine{}
	if name.Text == "" {
		return body
	}
	d.size++
	t := d.tableFor(name)
	if onInsert {
		t.onInsert = append(t.onInsert, body)
	}
	if onChange {
		t.onChange = append(t.onChange, body)
	}
	return body
}

// do reads PostgreSQL's DO 'code' or MySQL's DO expression.
func (d *dump) do() {
	if d.next(); d.accept("LANGUAGE") {
		d.next()
	}
	if d.kind != literal {
		d.query()
		return
	}
	d.body()
	d.skipStatement()
}
