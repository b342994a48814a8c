package ddl

import (
	"bytes"
	"cmp"
	"math"
	"strings"
	"unicode/utf8"
)

// catalog holds what a dump has defined so far, and works out from that what a statement does to sequences.
type catalog struct {
	yield   func(Statement, error) bool
	stopped bool // the caller wants no more

	scope Scope
	used  string // from MySQL's USE, the prefix of names that have none

	tables   map[string]*table   // by database, schema and name, and again without the schema
	routines map[string]*routine // by name alone, so that overloads share an entry
	synonyms map[string]Name     // by name alone
	size     int                 // counts towards MaxStatements

	key, schema []byte // scratch space, so that looking up each INSERT's table allocates nothing

	runs int  // numbers the statements that have been run
	drew bool // something has been drawn in this batch
	// conditions counts the \if of psql that are open, and quit says that the client may have
	// stopped. Either way, what follows may not run.
	conditions int
	quit       bool
	droppedAny bool // code has dropped a sequence whose name it works out
}

func newCatalog(yield func(Statement, error) bool) *catalog {
	return &catalog{yield: yield, tables: map[string]*table{}, routines: map[string]*routine{}, synonyms: map[string]Name{}}
}

// uncounted is a number of times that only running the file would tell.
const uncounted = -1

func product(a, b int64) int64 {
	switch {
	case a == 0 || b == 0:
		return 0
	case a == uncounted || b == uncounted || a > math.MaxInt64/b:
		return uncounted
	}
	return a * b
}

// A routine is what some code does to sequences each time that it runs: a procedure, a trigger or a column's default.
type routine struct {
	effects  []effect
	calls    map[string]int // where in effects each routine that it calls is
	executes bool           // it runs strings as SQL, perhaps those that it is given
	isDomain bool           // it is the default of a type
	isRule   bool           // it is PostgreSQL's rewriting of a statement

	running         bool
	lastRun, visits int // how often the statement with that number has reached it
}

// An effect is a statement and how often it runs. Besides those that Dump yields, it may be a *call or a *write.
type effect struct {
	statement Statement
	times     int64
}

// call runs a routine, if the dump defines one of that name.
type call struct{ name string }

func (*call) statement() {}

func (r *routine) add(statement Statement, times int64) {
	if call, ok := statement.(*call); ok {
		if i, again := r.calls[call.name]; again {
			if earlier := &r.effects[i].times; times == uncounted || *earlier == uncounted {
				*earlier = uncounted
			} else {
				*earlier += times
			}
			return
		}
		if r.calls == nil {
			r.calls = map[string]int{}
		}
		r.calls[call.name] = len(r.effects)
	}
	r.effects = append(r.effects, effect{statement, times})
}

func (d *dump) emit(statement Statement) { d.repeat(statement, 1, d.start) }

// repeat runs a statement of the given place, or keeps it for when the code around it runs.
func (d *dump) repeat(statement Statement, times int64, at Pos) {
	if d.inLoop {
		times = product(times, uncounted)
	}
	switch {
	case d.fault() != nil, times == 0:
	case d.into != nil && len(d.into.effects) > MaxStatements:
		d.size = MaxStatements + 1
	case d.into != nil:
		if _, isCall := statement.(*call); d.defining && !isCall {
			d.size++
		}
		d.into.add(statement, times)
	default:
		d.runs++
		d.run(statement, times, run{at: at, maybe: d.inBlock || d.conditions > 0 || d.quit})
	}
}

// run is how a statement comes to be run.
type run struct {
	at    Pos // the statement of the file that sets it off
	maybe bool
	depth int // of calls
}

// maxCallDepth is deeper than real routines call each other.
const maxCallDepth = 256

func (c *catalog) run(statement Statement, times int64, how run) {
	switch s := statement.(type) {
	case *call:
		c.runRoutine(c.routines[s.name], times, how)
		return
	case *write:
		c.runWrite(s, times, how)
		return
	case *Draw:
		c.drew = true
		draw := *s
		if meant, ok := c.synonyms[lower(s.Name.Text)]; ok {
			meant.Pos = s.Name.Pos
			draw.Name = meant
		}
		if how.depth > 0 {
			draw.Name.Pos = how.at
		}
		if statement = &draw; times == uncounted {
			statement = &Unreadable{draw.Name, "the file does not tell how many numbers are drawn here"}
		}
		draw.Count = times
	case *Create, *Alter, *Drop, *SetVal:
		if how.maybe {
			statement = &Maybe{statement}
		}
	}
	c.stopped = c.stopped || !c.yield(statement, nil)
}

// maxVisits is how often one statement's draws through one routine are counted. Routines
// that each call the next from two places would otherwise take exponential time.
const maxVisits = 100

// runRoutine gives a routine's draws up as uncounted if it is recursive or visited too often. No further visit can add to that.
func (c *catalog) runRoutine(r *routine, times int64, how run) {
	if r == nil || times == 0 {
		return
	}
	if r.lastRun != c.runs {
		r.lastRun, r.visits = c.runs, 0
	}
	if r.visits > maxVisits {
		return
	}
	if r.visits++; r.running || r.visits > maxVisits {
		times, r.visits = uncounted, maxVisits+1
	}
	r.running = true
	defer func() { r.running = false }()
	if how.maybe, how.depth = true, how.depth+1; how.depth > maxCallDepth {
		c.run(&Unreadable{Name{Pos: how.at, Scope: c.scope}, "routines call each other too deeply to follow"}, 1, how)
		return
	}
	for _, e := range r.effects {
		c.run(e.statement, product(times, e.times), how)
	}
}

func lower(text string) string { return strings.ToLower(text) }

func (l *lexer) lowered() string { return lower(string(l.text)) }

func appendLower(key, text []byte) []byte {
	for i, b := range text {
		if b >= utf8.RuneSelf {
			return append(key, lower(string(text[i:]))...)
		}
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		key = append(key, b)
	}
	return key
}

// tableKey returns the key of a table, which lasts until the next call.
func (c *catalog) tableKey(schema, name []byte) []byte {
	c.key = append(append(c.key[:0], c.scope.Database...), 0)
	c.key = appendLower(append(appendLower(c.key, schema[bytes.LastIndexByte(schema, '.')+1:]), 0), name)
	return c.key
}

// anySchema stands in a table's second key, by which a name with no prefix finds the latest table of that name.
var anySchema = []byte{0}

func (c *catalog) schemaOf(prefix []byte) []byte {
	if len(prefix) > 0 {
		return prefix
	}
	c.schema = append(c.schema[:0], cmp.Or(c.used, c.scope.Schema)...)
	return c.schema
}

func (c *catalog) findTable(prefix, name []byte) *table {
	if found := c.tables[string(c.tableKey(c.schemaOf(prefix), name))]; found != nil {
		return found
	}
	if len(prefix) == 0 {
		return c.tables[string(c.tableKey(anySchema, name))]
	}
	return c.tables[string(c.tableKey(nil, name))]
}

func (c *catalog) tableNamed(name Name) *table {
	return c.findTable([]byte(name.Schema), []byte(name.Text))
}

// ownKey is the key under which a CREATE puts a table.
func (c *catalog) ownKey(name Name) string {
	return string(c.tableKey(c.schemaOf([]byte(name.Schema)), []byte(name.Text)))
}

func (d *dump) addTable(name Name, t *table) {
	if d.defining {
		return
	}
	key := d.ownKey(name)
	if d.tables[key] == nil {
		d.size++
	}
	d.tables[key], d.tables[string(d.tableKey(anySchema, []byte(name.Text)))] = t, t
}
