package ddl

import (
	"regexp"
	"slices"
	"strings"
)

// maxDepth is how deep strings of SQL are followed into each other.
const maxDepth = 8

var (
	// statementText is how a string starts if it is worth reading as SQL.
	statementText = regexp.MustCompile(`(?i)^[\s\pZ]*(CREATE|ALTER|DROP|SELECT|INSERT|UPDATE|MERGE|WITH|BEGIN|DECLARE|CALL|DO|IF|EXEC)[\s\pZ]`)
	// formatVerb is where PostgreSQL's format puts a value.
	formatVerb    = regexp.MustCompile(`%(\d+\$)?[sIL]`)
	aboutCounters = regexp.MustCompile(`(?i)sequence|setval|nextval|next\s+value|restart`)
)

// read runs text, which stood in a string, as procedural code.
func (d *dump) read(text []byte, start Pos, cut bool) {
	inner := dump{
		parser:  parser{&lexer{source: sourceOf(text, start), dialect: d.dialect}},
		catalog: d.catalog, context: d.context, depth: d.depth + 1,
	}
	inner.inBlock = true
	if inner.depth <= maxDepth {
		for inner.next(); inner.kind != end && !d.stopped && d.size <= MaxStatements; inner.next() {
			inner.block(&nesting{toBatchEnd: true})
		}
	}
	// A body in another language need not read as SQL.
	if cut || (inner.depth > maxDepth || inner.failure != nil) && aboutCounters.Match(text) {
		d.unreadable(start, Name{}, "this code is too long to be read, or is not SQL")
	}
}

// body reads the string that holds a routine's or a block's code.
func (d *dump) body() {
	d.read(d.text, d.start, d.cut)
	d.next()
}

// statementString reads a string and what is joined to it, with a placeholder for each part that is not a string.
func (d *dump) statementString() (text []byte, cut bool) {
	for joined := true; joined && !d.atBoundary(); {
		if d.kind == literal && len(text) < maxBody {
			text, cut = append(text, d.text...), cut || d.cut
			d.next()
		} else {
			text, cut = append(text[:min(len(text), maxBody)], computed...), cut || len(text) >= maxBody
			d.skipOperand()
		}
		for joined = d.kind == literal; d.acceptSymbol('|') || d.acceptSymbol('+'); {
			joined = true
		}
	}
	return formatVerb.ReplaceAllLiteral(text, []byte(computed)), cut
}

// skipOperand steps over a variable or a function's call.
func (d *dump) skipOperand() {
	for open := 0; !d.atBoundary(); d.next() {
		switch {
		case d.isSymbol('('):
			open++
		case d.isSymbol(')') && open > 0:
			open--
		case open == 0 && (d.isSymbol('|') || d.isSymbol('+') || d.isSymbol(',') || d.isSymbol(')') || d.isAny("INTO", "USING", "FROM")):
			return
		}
	}
}

// hold reads a string of SQL that is not run where it stands, and reports whether the token started one.
func (d *dump) hold() bool {
	if d.kind != literal || len(d.text) < len("DO f();") || !statementText.Match(d.text) {
		return false
	}
	start, outer := d.start, d.context
	text, cut := d.statementString()
	if len(d.held.effects) < MaxStatements {
		// It counts as a definition, so that it makes no tables.
		size := d.size
		d.into, d.defining = &d.held, true
		d.read(text, start, cut)
		d.context, d.size = outer, size
	}
	return true
}

// release reports the strings that are held, since something runs one. It may have been added to since.
func (d *dump) release() {
	held := d.held.effects
	d.held, d.executing = routine{}, false
	if d.into != nil {
		d.into.executes = true
	}
	d.giveUp(held, Pos{}, "a string with this statement is built first and run later")
}

// endExecution ends a statement that may have run a string.
func (d *dump) endExecution() {
	if d.executing {
		d.release()
	}
}

// giveUp reports effects that may happen, though not as they are written. They keep their own place if at is zero.
func (d *dump) giveUp(effects []effect, at Pos, why string) {
	for _, e := range effects {
		var name Name
		switch s := e.statement.(type) {
		case *Create:
			name = s.Name
		case *Alter:
			name = s.Name
		case *SetVal:
			name = s.Name
		case *Drop, *Rename:
			continue
		default:
			d.repeat(s, uncounted, d.start)
			continue
		}
		if at != (Pos{}) {
			name.Pos = at
		}
		d.emit(&Unreadable{name, why})
	}
}

// execute reads EXECUTE, EXEC, CALL or PREPARE, which run a string or a routine.
func (d *dump) execute() {
	start, isCall, prepares := d.start, d.is("CALL"), d.is("PREPARE")
	if d.next(); prepares {
		d.prepare()
		return
	}
	_ = d.accept("IMMEDIATE") || d.accept("FUNCTION") || d.accept("PROCEDURE")
	// Left is a string, a variable or a routine, perhaps inside a call that only passes it on.
	for d.isSymbol('(') || d.isSymbol('.') || d.isSymbol('=') || d.isSymbol('@') && d.followedBy("statement") || d.isName() && slices.Contains(passOn, d.lowered()) {
		d.next()
	}
	switch procedure := d.lowered(); {
	case d.kind == literal:
		start = d.start
		text, cut := d.statementString()
		d.read(text, start, cut)
		d.arguments()
		return
	case procedure == "sp_sequence_get_range":
		d.unreadable(start, Name{}, "sp_sequence_get_range draws a range of numbers")
	case procedure == "sp_rename" && d.step() && d.kind == literal:
		name := d.locate(d.nameArgument())
		d.acceptSymbol(',')
		d.emitRename(name, d.stringArgument())
	case d.isName() && d.defining && !strings.ContainsRune("(.;", rune(d.following())): // elsewhere, inspect sees the call
		d.call(d.text, start)
	}
	d.executing = d.executing || !isCall && d.following() != '('
	d.arguments()
	d.endExecution()
}

// passOn are the words between EXECUTE and a string that it runs.
var passOn = []string{"format", "sys", "dbo", "sp_executesql", "statement"}

// arguments reads the rest of a call. Outside a block, that of SQL*Plus's EXEC ends with its line.
func (d *dump) arguments() {
	for open := 0; !d.atBoundary() && (d.inBlock || open > 0 || !d.lineStart || !d.isAny(verbs...) && !d.isAny(remarks...)); {
		if d.isSymbol('(') {
			open++
		} else if d.isSymbol(')') {
			open--
		}
		if !d.hold() && !d.inspect() {
			d.next()
		}
	}
}

// prepare reads MySQL's PREPARE name FROM string, or PostgreSQL's PREPARE name AS statement, as a routine of that name.
func (d *dump) prepare() {
	defer d.nest()()
	outer := d.context
	d.context = context{into: d.routineNamed(d.lowered()), defining: true, inBlock: d.inBlock}
	for d.step() && !d.is("AS") && !d.is("FROM") {
		continue
	}
	if d.accept("AS") {
		d.sqlStatement()
	} else if d.accept("FROM") && d.kind == literal {
		d.body()
	}
	d.context = outer
	d.skipStatement()
}
