package ddl

import (
	"math"
	"slices"
	"strings"
)

const optionsHint = "an option (INCREMENT BY, START WITH, MINVALUE, MAXVALUE, CYCLE, CACHE, ORDER, their NO forms, RESTART)"

var (
	// negatable options have a NO form, in one word or two.
	negatable = []string{"MINVALUE", "MAXVALUE", "CYCLE", "CACHE", "ORDER"}
	// inert options, which Oracle, H2 and PostgreSQL print, change no number.
	inert = []string{"KEEP", "NOKEEP", "NOSCALE", "NOSHARD", "NOEXTEND", "NOPARTITION", "GLOBAL", "BELONGS_TO_TABLE", "LOGGED", "UNLOGGED"}
	// foreign options change the numbers in ways that a row cannot express.
	foreign = []string{"SCALE", "SHARD", "PARTITION", "SESSION"}
)

func isOptionWord(keyword string) bool {
	return slices.Contains(negatable, strings.TrimPrefix(keyword, "NO")) ||
		slices.Contains(inert, keyword) || slices.Contains(foreign, keyword) ||
		slices.Contains([]string{"INCREMENT", "BY", "START", "WITH", "AS", "IDENTITY"}, keyword)
}

var typeBits = map[string]int{
	"TINYINT": 8, "SMALLINT": 16, "INT2": 16, "MEDIUMINT": 24,
	"INT": 32, "INTEGER": 32, "INT4": 32, "BIGINT": 64, "INT8": 64,
}

// options reads clauses up to the first token that starts none, and counts them.
func (p parser) options(o *Options) int {
	count := 0
	for p.option(o) {
		count++
	}
	return count
}

func (p parser) option(o *Options) bool {
	pos, keyword := p.start, p.keyword()
	if p.accept("NO") {
		if !slices.Contains(negatable, p.keyword()) {
			p.fail("MINVALUE, MAXVALUE, CYCLE, CACHE or ORDER after NO")
		}
		keyword += p.keyword()
		o.notOracle = o.notOracle || keyword != "NOMAXVALUE" // which ora2pg writes
	}
	switch keyword {
	case "INCREMENT":
		p.pastKeyword("BY")
		set(p, &o.Increment, pos, "INCREMENT BY", p.int64())
	case "START":
		if p.pastKeyword("WITH"); p.is("LIMIT") {
			p.failAt(pos, "START WITH LIMIT VALUE goes on from the table's rows, which only the database can tell; write the next number in its place")
		}
		set(p, &o.Start, pos, "START WITH", p.int64())
	case "MINVALUE", "NOMINVALUE":
		set(p, &o.Min, pos, "MINVALUE", p.bound(keyword, -1))
	case "MAXVALUE", "NOMAXVALUE":
		set(p, &o.Max, pos, "MAXVALUE", p.bound(keyword, +1))
	case "CYCLE", "NOCYCLE":
		p.next()
		set(p, &o.Cycle, pos, "CYCLE", keyword == "CYCLE")
	case "ORDER", "NOORDER":
		p.next()
		set(p, &o.Order, pos, "ORDER", keyword == "ORDER")
	case "CACHE":
		// SQL Server writes CACHE alone, for a size of its own choosing.
		if p.pastKeyword(""); p.kind != terminator && p.kind != end && !isOptionWord(p.keyword()) && !p.is("NO") && (!p.lineStart || p.kind == number) {
			set(p, &o.Cache, pos, "CACHE", p.int64())
		}
	case "NOCACHE":
		p.next()
		set(p, &o.Cache, pos, "CACHE", 0)
	case "RESTART":
		set(p, &o.Restart, pos, "RESTART", p.restart())
	case "AS":
		p.next()
		o.notOracle = true
		set(p, &o.Type, pos, "AS", p.integerType())
	case "COMMENT":
		if p.pastKeyword(""); p.kind != literal {
			p.fail("a string")
		}
		set(p, &o.Comment, pos, "COMMENT", string(p.text))
		p.next()
	case "EXHAUSTED":
		p.next()
		o.Exhausted = true
	case "ENGINE", "SHARING":
		o.notOracle = o.notOracle || keyword == "ENGINE"
		p.pastKeyword("")
		p.identifier("a name")
	case "OWNED":
		p.pastKeyword("BY")
		if parts := p.parts("a column"); len(parts) > 1 {
			o.owner = &columnName{joinName(parts[:len(parts)-1]), parts[len(parts)-1]}
		}
	default:
		if slices.Contains(foreign, keyword) {
			p.failAt(pos, "%s sequences have no equivalent here; take the option out", keyword)
		}
		if !slices.Contains(inert, keyword) {
			return false
		}
		p.next()
	}
	return true
}

func set[T any](p parser, clause **Clause[T], pos Pos, name string, value T) {
	if *clause != nil {
		p.failAt(pos, "expected %s once, but it is already settled at %s", name, (*clause).Pos)
	}
	*clause = &Clause[T]{Pos: pos, Value: value}
}

// pastKeyword steps over an option's keyword, and over the filler word or MariaDB's "=" after it.
func (p parser) pastKeyword(filler string) {
	if p.next(); !p.accept(filler) {
		p.acceptSymbol('=')
	}
}

// bound reads MINVALUE or MAXVALUE. outward is the sign of the numbers that bound nothing.
func (p parser) bound(keyword string, outward int) Bound {
	if strings.HasPrefix(keyword, "NO") {
		p.next()
		return Bound{Kind: Default}
	}
	p.pastKeyword("")
	start := p.start
	value := p.integer()
	if value.IsInt64() {
		return Bound{Kind: Exact, Value: value.Int64()}
	}
	if value.Sign() != outward {
		p.failAt(start, "expected a %s that leaves some signed 64-bit integers, found %.40s", keyword, value.String())
	}
	return Bound{Kind: Unbounded}
}

// restart reads RESTART with MariaDB's value, if it has one. Oracle's RESTART START WITH is two clauses.
func (p parser) restart() *int64 {
	p.next()
	if p.accept("WITH") || p.acceptSymbol('=') || p.kind == number || p.isSymbol('-') || p.isSymbol('+') {
		return new(p.int64())
	}
	return nil
}

func (p parser) integerType() Range {
	name := strings.ToUpper(string(p.text))
	bits, known := typeBits[name]
	if decimal := name == "DECIMAL" || name == "NUMERIC" || name == "DEC"; p.isName() && decimal {
		return p.decimalType()
	}
	if !known || !p.isName() {
		p.fail("an integer type")
		return Range{}
	}
	p.next()
	if p.accept("UNSIGNED") || p.sqlServer && bits == 8 {
		return Range{Max: math.MaxInt64 >> max(0, 63-bits)}
	}
	p.accept("SIGNED")
	return signedRange(bits)
}

func signedRange(bits int) Range {
	return Range{Min: math.MinInt64 >> (64 - bits), Max: math.MaxInt64 >> (64 - bits)}
}

// decimalType reads DECIMAL(digits, 0). Without digits, whose default differs among systems, it bounds nothing.
func (p parser) decimalType() Range {
	if p.next(); !p.acceptSymbol('(') {
		return signedRange(64)
	}
	digits := p.int64()
	if start := p.start; p.acceptSymbol(',') && p.int64() != 0 {
		p.failAt(start, "expected a type of whole numbers, with a scale of 0")
	}
	p.expectSymbol(')')
	if digits > 18 {
		return signedRange(64)
	}
	limit := int64(math.Pow10(int(digits))) - 1
	return Range{Min: -limit, Max: limit}
}
