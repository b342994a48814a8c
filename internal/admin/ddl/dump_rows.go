package ddl

import "slices"

// target is the table of a statement. Its parts are reused, since a dump may have many millions of INSERTs.
type target struct {
	start        Pos
	schema, text []byte
	table        *table
	write        write
}

// readTarget reads the name of a table that is written to.
func (d *dump) readTarget() *target {
	t := &d.target
	t.start, t.schema, t.text = d.start, t.schema[:0], t.text[:0]
	for d.isName() && !d.atBoundary() {
		t.schema, t.text = append(t.schema[:0], t.text...), append(t.text[:0], d.text...)
		if d.next(); !d.acceptSymbol('.') {
			break
		}
		d.acceptSymbol('.')
	}
	t.table = d.findTable(t.schema, t.text)
	w := &t.write
	*w = write{columns: w.columns[:0], defaults: w.defaults[:0], nulls: w.nulls[:0], lengths: w.lengths[:0], rows: uncounted}
	return t
}

func (d *dump) nameOf(t *target) Name {
	return d.locate(Name{Pos: t.start, Schema: string(t.schema), Text: string(t.text)})
}

// matters reports whether rows for the table can move a sequence.
func (d *dump) matters(t *target) bool {
	return d.defining || t.table != nil && len(t.table.numbered)+len(t.table.onInsert)+len(t.table.onChange) > 0
}

func (d *dump) emitWrite(t *target) {
	w := &t.write
	if d.into != nil {
		w = &write{
			name: d.nameOf(t), change: w.change, copied: w.copied, rows: w.rows, columns: slices.Clone(w.columns),
			defaults: slices.Clone(w.defaults), nulls: slices.Clone(w.nulls), lengths: slices.Clone(w.lengths),
		}
	} else if w.table = t.table; w.table == nil {
		return
	}
	d.repeat(w, 1, t.start)
}

// columnList reads the columns that rows are given for, if they are listed.
func (d *dump) columnList(t *target) {
	if !d.isSymbol('(') {
		return
	}
	if d.step(); d.isAny("SELECT", "WITH") || d.is("VALUES") {
		return
	}
	if string(appendLower(d.key[:0], d.text)) == sequenceTable.columns[0] {
		t.table = sequenceTable
	}
	keep := d.matters(t) || t.table == sequenceTable
	for d.isName() && !d.atBoundary() {
		if keep && len(t.write.columns) < maxColumns {
			t.write.columns = append(t.write.columns, d.listedColumn(t.table, len(t.write.columns)))
		}
		d.skipRun(listSeparators)
		d.next()
		d.acceptSymbol(',')
	}
	d.acceptSymbol(')')
}

var listSeparators = setOf(func(b byte) bool { return b == ',' || b == ' ' })

// listedColumn returns the token in lower case. Mostly it is the table's own column of that place, whose text can be shared.
func (d *dump) listedColumn(t *table, i int) string {
	d.key = appendLower(d.key[:0], d.text)
	if t != nil && i < len(t.columns) && t.columns[i] == string(d.key) {
		return t.columns[i]
	}
	return string(d.key)
}

var insertModifiers = []string{"INTO", "IGNORE", "LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "OR", "REPLACE"}

// insert reads INSERT or REPLACE.
func (d *dump) insert() {
	for d.next(); d.isAny(insertModifiers...); {
		d.next()
	}
	if d.isAny("ALL", "FIRST") { // Oracle's several tables, for each row of a query
		outer := d.context
		d.inBlock = false
		d.query()
		d.context = outer
	} else if !d.insertInto() && !d.atBoundary() {
		d.query()
	}
}

// insertInto reads from the table of an INSERT through its VALUES, and reports whether it has any.
func (d *dump) insertInto() bool {
	t := d.readTarget()
	if d.accept("AS") {
		d.acceptName()
	}
	d.columnList(t)
	if d.accept("OVERRIDING") {
		if d.is("USER") { // the values that are given for an identity are ignored
			t.write.omitAll()
		}
		d.acceptName()
		d.accept("VALUE")
	}
	if d.is("OUTPUT") {
		for !d.is("VALUES") && !d.is("SELECT") && d.step() {
			continue
		}
	}
	listed := d.is("VALUES") || d.is("VALUE")
	switch {
	case listed && t.table == sequenceTable:
		d.sequenceRows(t)
		return true
	case listed && d.matters(t):
		t.write.rows = 0
		d.values(&t.write)
	case listed:
		d.values(nil)
	case d.is("DEFAULT") || d.is("SET"):
		t.write.rows, listed = 1, true
		t.write.omitAll()
		d.assignments(&t.write)
	}
	d.emitWrite(t)
	return listed
}

// assignments reads MySQL's SET column = value, or DEFAULT VALUES, which gives no column a value.
func (d *dump) assignments(w *write) {
	for !d.atBoundary() {
		if d.isName() && d.following() == '=' && len(w.columns) < maxColumns {
			w.columns = append(w.columns, d.lowered())
		} else if d.is("DEFAULT") {
			w.columns[len(w.columns)-1] = ""
		}
		if !d.inspect() {
			d.next()
		}
	}
}

// values reads the rest of a statement whose expressions each run once. If w is given, it counts the rows that come first.
func (d *dump) values(w *write) {
	rows := rowCounter{write: w}
	for {
		rows.punctuation(d.skipRun(filler))
		d.next()
		rows.bare = rows.bare && d.kind != literal
		for d.kind != literal {
			if d.inBlock && d.is("CASE") {
				d.skipCase()
			} else if d.atBoundary() {
				return
			}
			if rows.token(d.lexer); d.is("INTO") && d.into != nil && !d.inBlock { // INSERT ALL
				return
			}
			// UPDATE follows ON CONFLICT or ON DUPLICATE KEY, and runs for any number of the rows.
			if d.is("SELECT") || d.is("UPDATE") {
				outer := d.target
				d.target = target{}
				d.subquery()
				d.target = outer
			} else if !d.inspect() {
				break
			}
		}
	}
}

// rowCounter follows (1, 'a'), (DEFAULT, 'b') through a list of VALUES.
type rowCounter struct {
	write *write // nil once the list has ended
	open  int    // parentheses and brackets
	place int    // in the row
	bare  bool   // nothing has followed the last opening parenthesis
}

func (r *rowCounter) punctuation(text []byte) {
	if r.write == nil {
		return
	}
	for _, b := range text {
		switch b {
		case '(', '[':
			if r.open++; r.open == 1 {
				r.place = 0
			}
		case ')', ']':
			if r.open--; r.open == 0 {
				r.write.rows++
				if !r.bare {
					r.place++
				}
				r.write.lengths = increment(r.write.lengths, r.place)
			}
		case ',':
			if r.open == 1 {
				r.place++
			}
		}
		r.bare = b == '(' || r.bare && b == ' '
	}
}

func (r *rowCounter) token(l *lexer) {
	r.bare = r.bare && l.isSymbol(')')
	switch {
	case r.write == nil:
	case l.kind == symbol:
		r.punctuation(l.text[:1])
	case r.open <= 0 && !l.is("ROW"):
		r.write = nil
	case r.open == 1 && l.is("DEFAULT"):
		r.write.defaults = increment(r.write.defaults, r.place)
	case r.open == 1 && l.is("NULL"):
		r.write.nulls = increment(r.write.nulls, r.place)
	}
}

// sequenceRows reads the VALUES with which MariaDB's GUI clients export a sequence.
func (d *dump) sequenceRows(t *target) {
	name, columns := d.nameOf(t), t.write.columns
	if len(columns) == 0 {
		columns = sequenceTable.columns
	}
	d.next()
	for more := true; more; more = d.acceptSymbol(',') {
		row := map[string]*Clause[int64]{}
		d.expectSymbol('(')
		for i, column := range columns {
			if i > 0 {
				d.expectSymbol(',')
			}
			row[column] = &Clause[int64]{d.start, d.constant()}
		}
		d.expectSymbol(')')
		if why := d.resume(); why != "" {
			d.unreadable(t.start, name, why)
			break
		}
		o := Options{Start: row["next_not_cached_value"], Increment: row["increment"], Cache: row["cache_size"]}
		o.Min, o.Max = boundOf(row["minimum_value"]), boundOf(row["maximum_value"])
		if cycle := row["cycle_option"]; cycle != nil {
			o.Cycle = &Clause[bool]{cycle.Pos, cycle.Value != 0}
		}
		d.emit(&Create{Name: name, OrReplace: true, Current: o.Start != nil, Options: o})
	}
	d.skipStatement()
}

func boundOf(number *Clause[int64]) *Clause[Bound] {
	if number == nil {
		return nil
	}
	return &Clause[Bound]{number.Pos, Bound{Exact, number.Value}}
}

// copyRows reads COPY, and steps over the rows that follow it, which are not SQL.
// psql's \copy needs no terminator, since it is all on one line.
func (d *dump) copyRows(oneLine bool) {
	start := d.start
	d.next()
	if d.isSymbol('(') { // it writes out a query
		d.query()
		return
	}
	t := d.readTarget()
	t.write.copied = true
	d.columnList(t)
	loads, hasRows := d.is("FROM"), false
	for !d.atBoundary() {
		if hasRows = hasRows || loads && d.is("STDIN"); oneLine && d.endsLine(0) {
			break
		}
		d.next()
	}
	if hasRows {
		t.write.rows = 0
		for d.skipLine(); !d.startsWith(`\.`) || !d.endsLine(2); d.skipLine() {
			if d.at(0) < 0 {
				d.failAt(start, `expected \. to end the rows of this COPY, found the end of the input: the dump is cut short`)
				return
			}
			t.write.rows++
		}
	}
	if loads {
		d.emitWrite(t)
	}
	if hasRows || oneLine {
		d.nextLine()
	}
}
