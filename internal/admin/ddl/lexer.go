package ddl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind int

const (
	end        kind = iota // of the input, or of what could be read
	terminator             // a semicolon, or what ends a batch of statements: a line with / or GO, or a custom delimiter
	word
	number
	quotedName
	literal // a string
	symbol
)

const (
	// maxToken is how much of a token is kept, maxString of a string, and maxBody of
	// a string in dollar quotes. In a dump, each may be of any length.
	maxToken  = 2048
	maxString = 64 << 10
	maxBody   = 16 << 20
	// wrapColumn is where SQL*Plus breaks a long value, in the middle of a word if need be.
	wrapColumn = 79
)

// lexer holds one token at a time.
type lexer struct {
	source

	kind      kind
	start     Pos
	text      []byte // without quotes
	upper     []byte // the text of the latest word, with ASCII letters in upper case
	lineStart bool   // nothing but space and comments comes before it on its line
	cut       bool   // it is a string, of which text holds only the start

	lastLine int   // where the previous token ended
	failure  error // ends the input

	mistake *token // the token at which the parser failed, if failure is no worse than that

	dialect
	delimiter   string // set by MySQL's DELIMITER or DB2's TERMINATOR
	batches     bool   // a GO has been seen, so that a routine lasts until the next
	rejoin      bool   // mend words that SQL*Plus has broken across lines
	inPLSQL     bool   // $$ starts a name, as in $$PLSQL_UNIT, not a string
	inVersioned bool   // inside /*!50003 ... */, which MySQL runs
}

// token is a copy of what the lexer holds.
type token struct {
	kind      kind
	start     Pos
	text      string
	lineStart bool
}

// dialect is what the input has so far shown of the system that it is for.
type dialect struct {
	mysql       bool // a backslash escapes in strings, and # starts a comment
	backslashes bool // a backslash escapes in strings
	sqlServer   bool
	pgDump      bool
	ora2pg      bool
	db2         bool
}

func newLexer(r io.Reader) *lexer {
	l := &lexer{source: newSource(r)}
	if bytes.IndexByte(l.peek(512), 0) >= 0 {
		l.failure = l.pos.Errorf("this is not SQL text: unpack a compressed file, " +
			"and turn a binary dump into SQL with pg_restore -f - or impdp SQLFILE=")
	}
	return l
}

// fault returns what cut the input short, if anything did.
func (l *lexer) fault() error {
	if l.err != nil && !errors.Is(l.err, io.EOF) {
		return l.err
	}
	return l.failure
}

// is reports whether the token is a keyword, which is given in upper case.
func (l *lexer) is(keyword string) bool { return l.kind == word && string(l.upper) == keyword }

func (l *lexer) isAny(keywords ...string) bool {
	if l.kind != word {
		return false
	}
	for _, keyword := range keywords {
		if len(keyword) == len(l.upper) && keyword[0] == l.upper[0] && keyword == string(l.upper) {
			return true
		}
	}
	return false
}

func (l *lexer) isName() bool { return l.kind == word || l.kind == quotedName }

// endsBatch reports whether the token ends procedural code too, which a semicolon does not.
func (l *lexer) endsBatch() bool {
	return l.kind == end || l.kind == terminator && string(l.text) != ";"
}

// following returns the first byte after the token and any space, or -1.
func (l *lexer) following() int { return l.at(l.spaceAhead()) }

// followedBy reports whether the next token is the given word.
func (l *lexer) followedBy(keyword string) bool {
	i := l.spaceAhead()
	ahead := l.peek(i + len(keyword) + utf8.UTFMax)[i:]
	if len(ahead) < len(keyword) || !bytes.EqualFold(ahead[:len(keyword)], []byte(keyword)) {
		return false
	}
	after, _ := utf8.DecodeRune(ahead[len(keyword):])
	return !inWord(after)
}

// spaceAhead counts the bytes of white space that come next.
func (l *lexer) spaceAhead() (n int) {
	for n < maxToken {
		r, size := rune(l.at(n)), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(l.peek(n + utf8.UTFMax)[n:])
		}
		if !isSpace(r) {
			break
		}
		n += size
	}
	return n
}

// isSpace takes in what cannot be seen: the end-of-file mark of DOS, and characters of no width.
func isSpace(r rune) bool {
	return unicode.IsSpace(r) || r == '\x1a' || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r)
}

func (l *lexer) isSymbol(b byte) bool { return l.kind == symbol && l.text[0] == b }

// keyword returns the token in upper case if it is a word.
func (l *lexer) keyword() string {
	if l.kind != word {
		return ""
	}
	return string(l.upper)
}

// describe names the token in an error.
func (l *lexer) describe() string {
	switch {
	case l.kind == end:
		return "the end of the input"
	case l.kind != symbol && isPlaceholder(string(l.text)):
		return describePlaceholder(string(l.text))
	case l.kind == literal:
		return fmt.Sprintf("the string %.40q", l.text)
	default:
		return fmt.Sprintf("%.40q", l.text)
	}
}

// next moves to the following token.
func (l *lexer) next() {
	dollarQuotes := !l.inPLSQL || l.is("AS") || l.is("DO")
	l.skipSpace()
	l.start, l.text, l.lineStart, l.cut = l.pos, l.text[:0], l.pos.Line > l.lastLine, false
	l.kind = l.scan(dollarQuotes)
	l.lastLine = l.pos.Line
	if l.failure != nil {
		l.kind = end
	}
}

func (l *lexer) scan(dollarQuotes bool) kind {
	r, size := l.char()
	switch {
	case size == 0 || l.failure != nil:
		return end
	case l.atDelimiter():
		l.text = append(l.text, l.delimiter...)
		l.skip(len(l.delimiter))
		return terminator
	case r == ';', r == '/' && l.lineStart && l.endsLine(size), r == '@' && l.endsLine(size): // DB2's scripts use @
		l.take(r, size)
		return terminator
	case r == '\'' && size == 1:
		l.scanQuoted('\'', l.mysql || l.backslashes)
		return literal
	case r == '"' && size == 1:
		l.scanQuoted('"', l.mysql)
		return quotedName
	case r == '`' && size == 1:
		l.mysql = true
		l.scanQuoted('`', false)
		return quotedName
	case r == '[' && size == 1 && l.scanBracketed():
		return quotedName
	case r == '$' && size == 1 && dollarQuotes && !l.mysql && l.scanDollarQuoted():
		return literal
	case isDigit(r):
		return l.scanNumber()
	case r == '_' || unicode.IsLetter(r), l.placeholderLength(r) > 0:
		return l.scanWord()
	default:
		l.take(r, size)
		return symbol
	}
}

// char returns the next character, with the full-width forms that Chinese and
// Japanese input methods type folded to ASCII. size is 0 at the end.
func (l *lexer) char() (r rune, size int) {
	switch b := l.at(0); {
	case b < 0:
		return 0, 0
	case b < utf8.RuneSelf:
		return rune(b), 1
	}
	r, size = utf8.DecodeRune(l.peek(utf8.UTFMax))
	if '！' <= r && r <= '～' {
		r -= '！' - '!'
	}
	return r, size
}

func (l *lexer) take(r rune, size int) {
	if len(l.text) < maxToken {
		l.text = utf8.AppendRune(l.text, r)
	}
	l.skip(size)
}

func (l *lexer) atDelimiter() bool { return l.delimiter != "" && l.startsWith(l.delimiter) }

func (l *lexer) endsLine(i int) bool {
	b := l.at(i + l.blanks(i))
	return b < 0 || b == '\n' || b == '\r'
}

var spaces = setOf(func(b byte) bool { return b == ' ' })

func (l *lexer) skipSpace() {
	for l.failure == nil {
		l.skipRun(spaces)
		switch r, size := l.char(); {
		case size == 0:
			return
		case isSpace(r):
			l.skip(size)
		case r == '-' && l.at(1) == '-', r == '#' && (l.mysql || l.pos.Line > l.lastLine):
			l.skipLineComment()
		case r == '/' && l.at(1) == '*':
			l.skipComment()
		case r == '*' && l.inVersioned && l.at(1) == '/':
			l.inVersioned = false
			l.skip(2)
		default:
			return
		}
	}
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func inWord(r rune) bool {
	return unicode.IsLetter(r) || isDigit(r) || r == '_' || r == '$' || r == '#' || r > unicode.MaxASCII && unicode.IsMark(r)
}

// scanNumber takes in whatever sticks to the digits, so that 1.5 or 10k is one bad number, not two tokens.
func (l *lexer) scanNumber() kind {
	for previous := '0'; ; {
		r, size := l.char()
		exponentSign := (r == '+' || r == '-') && (previous == 'e' || previous == 'E')
		if (inWord(r) || r == '.' || exponentSign) && !l.atDelimiter() {
			l.take(r, size)
			previous = r
		} else if !l.mendBreak(func(rest []byte) bool { return len(bytes.Trim(rest, "0123456789")) == 0 }) {
			return number
		}
	}
}

var plainWord = setOf(func(b byte) bool { return b != '$' && inWord(rune(b)) })

// afterGo is what may share a line with SQL Server's GO: a count of repeats and a comment.
var afterGo = regexp.MustCompile(`^\s*\d*\s*;?\s*(--|$)`)

func (l *lexer) scanWord() kind {
	for {
		if l.delimiter == "" {
			run := l.skipRun(plainWord)
			l.text = append(l.text, run[:min(len(run), max(0, maxToken-len(l.text)))]...)
		}
		r, size := l.char()
		if n := l.placeholderLength(r); n > 0 && len(l.text) < maxToken {
			l.text = append(l.text, l.peek(n)...)
			l.skip(n)
		} else if inWord(r) && !l.atDelimiter() {
			l.take(r, size)
		} else if !l.rejoin || !l.mendBreak(func(rest []byte) bool { return isOptionWord(strings.ToUpper(string(l.text) + string(rest))) }) {
			break
		}
	}
	l.upper = append(l.upper[:0], l.text...)
	for i, b := range l.upper {
		if 'a' <= b && b <= 'z' {
			l.upper[i] = b - 'a' + 'A'
		}
	}
	if l.lineStart && string(l.upper) == "GO" && !l.mysql && afterGo.Match(l.restOfLine()) {
		l.sqlServer, l.batches = true, true
		return terminator
	}
	if l.at(0) != '\'' || l.mysql || len(l.text) > 2 {
		return word
	}
	switch string(l.upper) {
	case "E", "N": // PostgreSQL's string with escapes, and the national string
		escapes := l.upper[0] == 'E' || l.backslashes
		l.text = l.text[:0]
		l.scanQuoted('\'', escapes)
		return literal
	case "Q", "NQ": // Oracle's q'[it's]'
		l.scanAlternativeQuoted()
		return literal
	}
	return word
}

// mendBreak steps over a line end that SQL*Plus put inside a token, which it
// takes to be so if the start of the next line fits.
func (l *lexer) mendBreak(fits func(rest []byte) bool) bool {
	if !l.rejoin || l.pos.Column < wrapColumn || !l.endsLine(0) {
		return false
	}
	from := l.blanks(0) + 1
	if l.at(from-1) == '\r' && l.at(from) == '\n' {
		from++
	}
	to := from
	for to < from+64 && l.at(to) < utf8.RuneSelf && inWord(rune(l.at(to))) {
		to++
	}
	if to == from || !fits(l.peek(to)[from:]) {
		return false
	}
	l.skip(from)
	return true
}
