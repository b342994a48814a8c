package ddl

import "slices"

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
	if domain := d.routines[d.lowered()]; adding && domain != nil && domain.isDomain {
		t.number(c.column).fill = domain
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
	return d.effectsOf(func() {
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
	})
}

// defineExpression reads a view or a domain. One that draws numbers counts as a routine, which its name calls.
func (d *dump) defineExpression() {
	isDomain := d.is("DOMAIN")
	d.next()
	name, ok := d.tableName()
	if !ok {
		d.skipStatement()
	} else if body := d.effectsOf(d.query); body != nil {
		r := d.routineNamed(lower(name.Text))
		r.effects, r.isDomain = append(r.effects, body.effects...), isDomain
	}
}

// effectsOf returns what the expression that read consumes would do, or nil for nothing.
func (d *dump) effectsOf(read func()) *routine {
	outer, found := d.context, routine{}
	d.into, d.defining, d.inLoop = &found, true, false
	read()
	d.context = outer
	// Unlike a routine, it can only call what exists, so the calls of built-in functions need not be kept.
	effects := slices.DeleteFunc(found.effects, func(e effect) bool {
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
