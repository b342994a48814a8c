package ddl

import (
	"slices"
	"strings"
)

// query reads a statement that runs expressions. They run once unless it reads a table, and then no one can tell how often.
func (d *dump) query() { d.queryUntil(false) }

// subquery reads up to the parenthesis that closes around it.
func (d *dump) subquery() { d.queryUntil(true) }

// oneRow is what a query may select from and still run once.
var oneRow = []string{"DUAL", "SYS.DUAL", "SYSIBM.SYSDUMMY1", "SETVAL", "NEXTVAL"}

func (d *dump) queryUntil(parenthesis bool) {
	start, outer, found := d.start, d.context, routine{}
	d.into, d.guessed = &found, false
	times, conditional := int64(1), false
	merge, lastWord, cases, open := d.is("MERGE"), "", 0, 0
	for first := d.kind == word && !d.is("CREATE"); ; first = false {
		keyword := d.keyword()
		// These would start another statement, were they not part of this one.
		inside := first || keyword == "END" && cases > 0 || (open > 0 || merge) && d.isAny("SELECT", "INSERT", "UPDATE")
		// THEN and DO end the IF or WHILE that the query is the condition of.
		condition := d.inBlock && cases == 0 && !merge && !first && d.isAny("THEN", "DO") && !d.followedBy("UPDATE") && !d.followedBy("NOTHING")
		if !inside && d.atBoundary() || condition || parenthesis && open == 0 && d.isSymbol(')') {
			break
		}
		switch {
		case d.isSymbol('('):
			open++
		case d.isSymbol(')'):
			open--
		case keyword == "CASE":
			cases++
			conditional = true
		case keyword == "END":
			cases--
		case keyword == "WHERE":
			conditional = true
		case keyword == "FROM" && !slices.ContainsFunc(oneRow, d.followedBy), keyword == "DUAL" && d.following() == ',',
			d.isAny("CONNECT", "JOIN", "GENERATE_SERIES", "UNNEST", "RECURSIVE", "UPDATE", "DELETE", "MERGE"):
			times = uncounted
		}
		if !d.writes(keyword, lastWord, merge) && !d.hold() && !d.inspect() {
			d.next()
		}
		lastWord = keyword
	}
	d.context = outer
	if d.guessed && times == uncounted {
		d.unreadable(start, Name{}, "the query takes the names of sequences from a column")
		return
	}
	d.inBlock = d.inBlock || conditional || times == uncounted
	d.repeatAll(&found, times, start)
	d.context = outer
}

// writes reads the table after a keyword, if the statement writes to it.
func (d *dump) writes(keyword, lastWord string, merge bool) bool {
	change := keyword == "UPDATE" && lastWord != "FOR" && !d.followedBy("SET") || keyword == "DELETE"
	switch {
	case keyword == "INTO" && !merge && (lastWord == "INSERT" || !d.inBlock): // in code, SELECT INTO fills variables
		d.next()
		d.accept("TABLE")
		d.insertInto()
	case change, keyword == "MERGE", keyword == "INSERT" && lastWord == "BULK":
		for d.next(); d.isAny("FROM", "INTO", "ONLY"); {
			d.next()
		}
		t := d.readTarget()
		if t.write.change = keyword != "INSERT"; t.write.change {
			d.emitWrite(t)
		}
		if !change { // any column may be left to its default
			t.write.change, t.write.columns = false, append(t.write.columns, "")
			d.emitWrite(t)
		}
	default:
		return false
	}
	return true
}

func (d *dump) repeatAll(r *routine, times int64, at Pos) {
	if r == nil {
		return
	}
	for _, e := range r.effects {
		d.repeat(e.statement, product(times, e.times), at)
	}
}

// inspect reads a use of a sequence or a call of a routine, if one starts at this token of
// an expression. It reports whether it has consumed anything, which leaves no parenthesis open.
func (d *dump) inspect() bool {
	if !d.isName() {
		return false
	}
	following := d.following()
	if following != '.' && following != '(' && !d.is("NEXT") && !d.is("NEXTVAL") && !d.is("SETVAL") {
		if following == ';' && d.defining || !d.defining && len(d.routines) > 0 {
			d.call(d.text, d.start)
		}
		return false
	}
	parts := []Name{d.plainName()}
	for d.isSymbol('.') {
		for d.acceptSymbol('.') {
			continue
		}
		if d.isName() {
			parts = append(parts[max(0, len(parts)+1-maxNameParts):], d.plainName())
		}
	}
	start, last := parts[0].Pos, parts[len(parts)-1].Text
	switch keyword := strings.ToUpper(last); {
	case keyword == "SETVAL" && d.acceptSymbol('('):
		d.setVal(start)
	case keyword == "NEXTVAL" && d.acceptSymbol('('):
		name := d.sequenceArgument()
		if d.acceptSymbol(',') { // H2 takes the schema apart
			schema := name.Text
			name = d.sequenceArgument()
			name.Schema = schema
		}
		d.expectSymbol(')')
		d.draw(start, &Draw{Name: name})
	case keyword == "NEXTVAL" && len(parts) > 1:
		name := joinName(parts[:len(parts)-1])
		if isPlaceholder(name.Text) {
			d.failAt(start, "expected a sequence name, found %s", describePlaceholder(name.Text))
		}
		d.draw(start, &Draw{Name: d.locate(name), Pseudocolumn: true})
	case keyword == "NEXTVAL" && d.accept("FOR"), keyword == "NEXT" && d.accept("VALUE") && d.accept("FOR"):
		d.draw(start, &Draw{Name: d.locate(d.name())})
	case !d.defining || d.isSymbol('(') || d.kind == terminator:
		d.call([]byte(last), start)
	}
	return true
}

// plainName reads an identifier that need not name anything of ours, and so cannot fail.
func (d *dump) plainName() Name {
	name := d.identifier("a name")
	if d.resume() != "" {
		d.next()
	}
	return name
}

// draw emits a Draw that the parser may have failed on.
func (d *dump) draw(start Pos, draw *Draw) {
	if why := d.resume(); why != "" {
		d.unreadable(start, Name{}, "in NEXTVAL, "+why)
	} else {
		d.emit(draw)
	}
}

// call takes a name for a call, if a routine has that name or may have it by the time that this code runs.
func (d *dump) call(name []byte, at Pos) {
	d.key = appendLower(d.key[:0], name)
	callee := d.routines[string(d.key)]
	if callee != nil || d.defining {
		d.repeat(&call{string(d.key)}, 1, at)
	}
	d.executing = d.executing || callee != nil && callee.executes || slices.Contains(executors, string(d.key))
}

// executors are the built-in routines that run a string: DBMS_UTILITY's, DBMS_SQL's and dblink's.
var executors = []string{"exec_ddl_statement", "parse", "dblink_exec"}
