package ddl

import (
	"errors"
	"io"
	"math/big"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// MaxStatements bounds the statements of a script, and the sequences, tables and
// routines of a dump. They are held in memory until the last has been read.
const MaxStatements = 1_000_000

// maxNameParts is catalog.schema.name.NEXTVAL.
const maxNameParts = 4

// parser keeps its first error and from then on sees only the end of the
// input, so the grammar needs no check after each step.
type parser struct{ *lexer }

// Parse reads a script. Any statement that is not about sequences is an error.
func Parse(r io.Reader) ([]Statement, error) {
	p := parser{newLexer(r)}
	var script []Statement
	size := 0
	for p.next(); p.kind != end; {
		if p.kind == terminator || p.is("COMMIT") {
			p.next()
			continue
		}
		start := p.start
		statement, parts := p.statement()
		if size += parts; size > MaxStatements {
			p.failAt(start, "a script holds at most %d statements; split it", MaxStatements)
		}
		script = append(script, statement)
	}
	if err := p.fault(); err != nil {
		return nil, err
	}
	return script, nil
}

// statement also returns how many sequences the statement names.
func (p parser) statement() (Statement, int) {
	switch {
	case p.accept("CREATE"):
		orReplace := p.accept("OR") && p.expect("REPLACE")
		p.expect("SEQUENCE")
		create := p.create()
		create.OrReplace = orReplace
		if restart := create.Options.Restart; restart != nil {
			p.failAt(restart.Pos, "expected START WITH, found RESTART, which belongs to ALTER SEQUENCE")
		}
		p.expectEnd(optionsHint)
		return create, 1
	case p.accept("ALTER"):
		p.expect("SEQUENCE")
		alter := &Alter{IfExists: p.accept("IF") && p.expect("EXISTS"), Name: p.name()}
		if p.options(&alter.Options) == 0 {
			p.fail(optionsHint)
		}
		p.expectEnd(optionsHint)
		return alter, 1
	case p.accept("DROP"):
		p.expect("SEQUENCE")
		drop := &Drop{IfExists: p.accept("IF") && p.expect("EXISTS")}
		for more := true; more && len(drop.Names) <= MaxStatements; more = p.acceptSymbol(',') {
			drop.Names = append(drop.Names, p.name())
		}
		p.expectEnd("a comma")
		return drop, len(drop.Names)
	case p.accept("SELECT"):
		query := p.query()
		p.expectEnd("a comma, FROM DUAL")
		return query, len(query.Items)
	}
	p.fail("CREATE SEQUENCE, ALTER SEQUENCE, DROP SEQUENCE or SELECT")
	return nil, 0
}

// create reads what follows CREATE SEQUENCE.
func (p parser) create() *Create {
	create := &Create{IfNotExists: p.accept("IF") && p.expect("NOT") && p.expect("EXISTS"), Name: p.name()}
	p.options(&create.Options)
	return create
}

func (p parser) query() *Select {
	query := &Select{}
	for more := true; more && len(query.Items) <= MaxStatements; more = p.acceptSymbol(',') {
		query.Items = append(query.Items, p.item())
		if p.accept("AS") || p.kind == quotedName || p.kind == word && !p.lineStart && !p.is("FROM") {
			p.identifier("a column alias")
		}
	}
	if p.accept("FROM") {
		if p.accept("SYS") {
			p.expectSymbol('.')
		}
		p.expect("DUAL")
	}
	return query
}

func (p parser) item() Item {
	const forms = "name.NEXTVAL, name.CURRVAL, NEXTVAL(name) or NEXT VALUE FOR name"
	parts := p.parts(forms)
	first, last := parts[0], parts[len(parts)-1]
	switch keyword := strings.ToUpper(last.Text); {
	case (keyword == "NEXTVAL" || keyword == "CURRVAL" || keyword == "LASTVAL") && p.acceptSymbol('('):
		name := p.nameArgument()
		p.expectSymbol(')')
		return Item{Name: name, Next: keyword == "NEXTVAL"}
	case (keyword == "NEXTVAL" || keyword == "CURRVAL") && len(parts) > 1:
		return Item{Name: joinName(parts[:len(parts)-1]), Next: keyword == "NEXTVAL", Pseudocolumn: true}
	case (keyword == "NEXT" || keyword == "PREVIOUS") && len(parts) == 1:
		p.expect("VALUE")
		p.expect("FOR")
		return Item{Name: p.name(), Next: keyword == "NEXT"}
	case keyword == "SETVAL":
		p.failAt(first.Pos, "expected %s, found SETVAL; move a sequence with idalloc advance, or read a dump with idalloc import", forms)
	default:
		p.failAt(first.Pos, "expected %s, found %.40q", forms, joinName(parts).String())
	}
	return Item{}
}

// name reads a sequence's name. Only its prefix, which can be dropped, may hold a placeholder.
func (p parser) name() Name {
	name := joinName(p.parts("a sequence name"))
	if isPlaceholder(name.Text) {
		p.failAt(name.Pos, "expected a sequence name, found %s", describePlaceholder(name.Text))
	}
	return name
}

// nameArgument reads a name as MariaDB passes it to a function, or inside a string as PostgreSQL does.
func (p parser) nameArgument() Name {
	if p.kind != literal {
		return p.name()
	}
	inner := parser{&lexer{source: sourceOf(p.text, p.start)}}
	inner.next()
	name := inner.name()
	if inner.failure != nil || inner.kind != end {
		p.fail("a sequence name")
	}
	name.Pos = p.start
	p.next()
	p.casts()
	return name
}

// casts steps over PostgreSQL's ::type.
func (p parser) casts() {
	for p.acceptSymbol(':') {
		p.expectSymbol(':')
		p.parts("a type")
		p.accept("VARYING")
	}
}

// parts reads identifiers joined by dots. There are two after &schema in SQL*Plus, and after a database in SQL Server.
func (p parser) parts(what string) []Name {
	parts := []Name{p.identifier(what)}
	for len(parts) < maxNameParts && p.acceptSymbol('.') {
		p.acceptSymbol('.')
		parts = append(parts, p.identifier("a name after the dot"))
	}
	return parts
}

func joinName(parts []Name) Name {
	name := parts[len(parts)-1]
	prefixes := make([]string, len(parts)-1)
	for i := range prefixes {
		prefixes[i] = strings.TrimRight(parts[i].Text, " ") // DB2 pads a schema to eight characters
	}
	name.Pos, name.Schema = parts[0].Pos, strings.Join(prefixes, ".")
	return name
}

// identifier composes accents, which some editors save apart, as a keyboard types them.
func (p parser) identifier(what string) Name {
	if start := p.start; p.isSymbol(':') && p.at(0) != ':' && p.at(0) > ' ' { // a variable of psql
		p.next()
		defer p.next()
		return Name{Pos: start, Text: "${" + string(p.text) + "}"}
	}
	// SQL Server ignores letter case in brackets too.
	name := Name{Pos: p.start, Text: norm.NFC.String(string(p.text)), Quoted: p.kind == quotedName && !p.sqlServer}
	if !p.isName() || name.Text == "" {
		p.fail(what)
	} else if !utf8.ValidString(name.Text) {
		p.failAt(p.start, "this name is not UTF-8; save the file as UTF-8")
	}
	p.next()
	return name
}

// numeral allows the exponents with which some Oracle tools print large bounds.
var numeral = regexp.MustCompile(`^[0-9]{1,64}(\.[0-9]{0,64})?([eE]\+?[0-9]{1,3})?$`)

// integer reads a whole number of any size.
func (p parser) integer() *big.Int {
	negative := p.acceptSymbol('-')
	if !negative {
		p.acceptSymbol('+')
	}
	value := new(big.Rat)
	if p.kind != number || !numeral.Match(p.text) {
		p.fail("a whole number")
	} else if _, ok := value.SetString(string(p.text)); !ok || !value.IsInt() {
		p.fail("a whole number")
	}
	p.next()
	if negative {
		value.Neg(value)
	}
	return value.Num()
}

func (p parser) int64() int64 {
	start := p.start
	value := p.integer()
	if !value.IsInt64() {
		p.failAt(start, "expected a number that fits in a signed 64-bit integer, found %.40s", value.String())
	}
	return value.Int64()
}

func (p parser) accept(keyword string) bool {
	found := p.is(keyword)
	if found {
		p.next()
	}
	return found
}

func (p parser) expect(keyword string) bool {
	found := p.accept(keyword)
	if !found {
		p.fail(keyword)
	}
	return found
}

func (p parser) acceptSymbol(b byte) bool {
	found := p.isSymbol(b)
	if found {
		p.next()
	}
	return found
}

func (p parser) expectSymbol(b byte) {
	if !p.acceptSymbol(b) {
		p.fail(`"` + string(b) + `"`)
	}
}

func (p parser) expectEnd(alternative string) {
	if p.kind != terminator && p.kind != end {
		p.fail(alternative + ` or ";"`)
	}
}

func (p parser) fail(expected string) {
	p.failAt(p.start, "expected %s, found %s", expected, p.describe())
}

func (p parser) failAt(pos Pos, format string, args ...any) {
	if p.failure == nil {
		p.failure = pos.Errorf(format, args...)
		p.mistake = &token{p.kind, p.start, string(p.text), p.lineStart}
	}
	p.kind = end
}

// resume takes back a failure of the grammar, goes on at the token that caused it, and returns
// its message. That is empty if there was none, or if the input itself is at fault.
func (p parser) resume() string {
	mistake := p.mistake
	if mistake == nil {
		return ""
	}
	why := errors.Unwrap(p.failure).Error()
	p.failure, p.mistake = nil, nil
	p.kind, p.start, p.text, p.lineStart = mistake.kind, mistake.start, append(p.text[:0], mistake.text...), mistake.lineStart
	return why
}
