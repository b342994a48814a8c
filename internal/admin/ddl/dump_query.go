package ddl

import (
	"regexp"
	"slices"
	"strings"
)

// query reads a statement that runs expressions. They run once unless it reads a table, and then no one can tell how often.
func (d *dump) query() { d.queryUntil(false) }

// subquery reads up to the parenthesis that closes around it.
func (d *dump) subquery() { d.queryUntil(true) }

// oneRow is what a query may select from and still run once.
var oneRow = []string{"DUAL", "SYS.DUAL", "SYSIBM.SYSDUMMY1", "SETVAL", "NEXTVAL"}

// queryShape is what the words of a query have shown so far.
type queryShape struct {
	merge       bool
	repeats     bool // it may have any number of rows
	conditional bool
	cases, open int    // of CASE and of parentheses
	before      string // the previous word, if that changes the meaning of this one
}

func (q *queryShape) note(l *lexer) {
	q.before = ""
	if l.isSymbol('(') {
		q.open++
	} else if l.isSymbol(')') {
		q.open--
	}
	if l.kind != word {
		return
	}
	switch string(l.upper) {
	case "CASE":
		q.cases, q.conditional = q.cases+1, true
	case "END":
		q.cases--
	case "WHERE":
		q.conditional = true
	case "FROM":
		q.repeats = q.repeats || !slices.ContainsFunc(oneRow, l.followedBy)
	case "DUAL":
		q.repeats = q.repeats || l.following() == ','
	case "CONNECT", "JOIN", "GENERATE_SERIES", "UNNEST", "RECURSIVE", "UPDATE", "DELETE", "MERGE":
		q.repeats = true
	case "FOR", "INSERT", "BULK":
		q.before = l.keyword()
	}
}

// endsQuery reports whether the token is past a query, given that it is not its first.
func (d *dump) endsQuery(q *queryShape) bool {
	switch {
	case q.cases > 0 && d.is("END"), (q.open > 0 || q.merge) && d.isAny("SELECT", "INSERT", "UPDATE"):
		return false
	case d.inBlock && q.cases == 0 && !q.merge && d.isAny("THEN", "DO"): // the query is the condition of an IF or a WHILE
		return !d.followedBy("UPDATE") && !d.followedBy("NOTHING")
	}
	return d.atBoundary()
}

func (d *dump) queryUntil(parenthesis bool) {
	defer d.nest()()
	start, outer, found := d.start, d.context, routine{}
	d.into, d.guessed, d.target.write.change = &found, false, false
	q := queryShape{merge: d.is("MERGE")}
	for more := d.kind == word && !d.is("CREATE") || !d.atBoundary(); more; more = !d.endsQuery(&q) {
		if parenthesis && q.open == 0 && d.isSymbol(')') {
			break
		}
		before := q.before
		if q.note(d.lexer); !d.writes(before, q.merge) && !d.hold() && !d.inspect() {
			d.skipRun(digits)
			d.next()
		}
	}
	d.context = outer
	times := int64(1)
	if q.repeats {
		times = uncounted
	}
	if d.guessed && q.repeats {
		d.unreadable(start, Name{}, "the query takes the names of sequences from a column")
		return
	}
	d.inBlock = d.inBlock || q.conditional || q.repeats
	d.repeatAll(&found, times, start)
	d.context = outer
}

var digits = setOf(func(b byte) bool { return isDigit(rune(b)) || b == ' ' || b == '.' })

// writes reads the table after a keyword, if the statement writes to it.
func (d *dump) writes(before string, merge bool) bool {
	if d.is("INTO") && !merge && (before == "INSERT" || !d.inBlock) { // in code, SELECT INTO fills variables
		if d.next(); d.accept("TABLE") { // LOAD DATA, which lists its columns last
			d.fillRows(d.readTarget())
		} else {
			d.insertInto()
		}
		return true
	}
	if d.is("DEFAULT") && d.target.write.change { // UPDATE ... SET column = DEFAULT
		d.fillRows(&d.target)
		return false
	}
	changes := d.is("UPDATE") && before != "FOR" && !d.followedBy("SET") || d.is("DELETE") && !merge || d.is("MERGE")
	inserts := d.is("MERGE") || d.is("INSERT") && before == "BULK"
	if !changes && !inserts {
		return false
	}
	for d.next(); d.isAny("FROM", "INTO", "ONLY"); {
		d.next()
	}
	t := d.readTarget()
	if changes && d.matters(t) {
		t.write.change = true
		d.emitWrite(t)
	}
	if inserts {
		d.fillRows(t)
	}
	return true
}

// fillRows has any number of a table's rows take their defaults.
func (d *dump) fillRows(t *target) {
	t.write.change = false
	t.write.omitAll()
	d.emitWrite(t)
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
		d.suspect(last, start)
	}
	return true
}

var (
	resetter      = regexp.MustCompile(`(?i)reset|restart|sync|(fix|set|alter|advance|update)_?seq`)
	firstArgument = regexp.MustCompile(`^\s*'(?:\w+\.)?(\w+)'`)
)

// suspect reports a call such as reset_seq('s'), of a routine that the file does not define.
func (d *dump) suspect(routine string, at Pos) {
	if d.defining || !d.isSymbol('(') || d.following() != '\'' || d.routines[lower(routine)] != nil || !resetter.MatchString(routine) {
		return
	}
	if found := firstArgument.FindSubmatch(d.restOfLine()); found != nil && d.findTable(nil, found[1]) == sequenceTable {
		d.unreadable(at, Name{Text: string(found[1])}, "it is given to a routine that the file does not define")
	}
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
