package ddl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind int

const (
	end        kind = iota // of the input, or of what could be read
	terminator             // a semicolon, or a slash that starts a line
	word
	number
	quotedName
	literal // a string
	symbol
)

const (
	// maxToken is how much of a token is kept. A dump's strings may be of any length.
	maxToken = 2048
	// wrapColumn is where SQL*Plus breaks a long value, in the middle of a word if need be.
	wrapColumn = 79
)

// lexer holds one token at a time.
type lexer struct {
	source

	kind      kind
	start     Pos
	text      []byte // without quotes
	lineStart bool   // nothing but space and comments comes before it on its line

	lastLine int   // where the previous token ended
	failure  error // ends the input

	mysql       bool   // a backslash escapes in strings, and # starts a comment
	backslashes bool   // a backslash escapes in strings
	delimiter   string // set by MySQL's DELIMITER; it then stands in for the semicolon
	rejoin      bool   // mend words that SQL*Plus has broken across lines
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

func (l *lexer) is(keyword string) bool {
	return l.kind == word && len(l.text) == len(keyword) && strings.EqualFold(string(l.text), keyword)
}

func (l *lexer) isSymbol(b byte) bool { return l.kind == symbol && l.text[0] == b }

// keyword returns the token in upper case if it is a word.
func (l *lexer) keyword() string {
	if l.kind != word {
		return ""
	}
	return strings.ToUpper(string(l.text))
}

// describe names the token in an error.
func (l *lexer) describe() string {
	switch l.kind {
	case end:
		return "the end of the input"
	case literal:
		return fmt.Sprintf("the string %.40q", l.text)
	default:
		return fmt.Sprintf("%.40q", l.text)
	}
}

// next moves to the following token.
func (l *lexer) next() {
	opensBody := l.is("AS") || l.is("DO")
	l.skipSpace()
	l.start, l.text, l.lineStart = l.pos, l.text[:0], l.pos.Line > l.lastLine
	l.kind = l.scan(opensBody)
	l.lastLine = l.pos.Line
	if l.failure != nil {
		l.kind = end
	}
}

func (l *lexer) scan(opensBody bool) kind {
	r, size := l.char()
	switch {
	case size == 0 || l.failure != nil:
		return end
	case l.atDelimiter():
		l.text = append(l.text, l.delimiter...)
		l.skip(len(l.delimiter))
		return terminator
	case r == ';' && l.delimiter == "", r == '/' && l.lineStart && l.endsLine(size):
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
	case r == '$' && opensBody && !l.mysql && l.skipDollarQuoted():
		return literal
	case isDigit(r):
		return l.scanNumber()
	case r == '_' || unicode.IsLetter(r):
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

func (l *lexer) skipSpace() {
	for l.failure == nil {
		switch r, size := l.char(); {
		case size == 0:
			return
		case unicode.IsSpace(r), r == '\x1a', r > unicode.MaxASCII && unicode.Is(unicode.Cf, r):
			l.skip(size)
		case r == '-' && l.at(1) == '-', r == '#' && (l.mysql || l.pos.Line > l.lastLine):
			l.skipLine()
		case r == '/' && l.at(1) == '*':
			start := l.pos
			l.mysql = l.mysql || l.startsWith("/*!") || l.startsWith("/*M!")
			if l.skip(2); !l.skipPast("*/") {
				l.failure = start.Errorf("expected */ to close this comment, found the end of the input")
			}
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

func (l *lexer) scanWord() kind {
	for {
		r, size := l.char()
		if inWord(r) && !l.atDelimiter() {
			l.take(r, size)
		} else if !l.mendBreak(func(rest []byte) bool { return isOptionWord(strings.ToUpper(string(l.text) + string(rest))) }) {
			break
		}
	}
	if l.at(0) != '\'' || l.mysql || len(l.text) > 2 {
		return word
	}
	switch strings.ToUpper(string(l.text)) {
	case "E": // PostgreSQL's string with escapes
		l.text = l.text[:0]
		l.scanQuoted('\'', true)
		return literal
	case "Q", "NQ": // Oracle's q'[it's]'
		l.skipAlternativeQuoted()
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

var plainText = setOf(func(b byte) bool { return b != '\'' && b != '"' && b != '`' && b != '\\' })

func (l *lexer) scanQuoted(quote int, escapes bool) {
	l.skip(1)
	for {
		run := l.skipRun(plainText)
		l.text = append(l.text, run[:min(len(run), maxToken-len(l.text))]...)
		b := l.at(0)
		switch {
		case b < 0:
			l.failure = l.start.Errorf("expected %c to close this quote, found the end of the input", quote)
			return
		case b == quote && l.at(1) != quote:
			l.skip(1)
			return
		case b == quote, b == '\\' && escapes && l.at(1) >= 0:
			l.skip(1)
		}
		if len(l.text) < maxToken {
			l.text = append(l.text, l.rest[0])
		}
		l.skip(1)
	}
}

func (l *lexer) skipAlternativeQuoted() {
	l.skip(1)
	closer, size := utf8.DecodeRune(l.peek(utf8.UTFMax))
	if i := strings.IndexRune("[({<", closer); i >= 0 {
		closer = rune("])}>"[i])
	}
	if l.skip(size); !l.skipPast(string(closer) + "'") {
		l.failure = l.start.Errorf("expected %c' to close this quote, found the end of the input", closer)
	}
}

// skipDollarQuoted steps over PostgreSQL's $tag$ ... $tag$, if one starts here.
func (l *lexer) skipDollarQuoted() bool {
	n := 1
	for n < 64 && l.at(n) != '$' && inWord(rune(l.at(n))) {
		n++
	}
	if l.at(n) != '$' {
		return false
	}
	tag := string(l.peek(n + 1))
	if l.skip(n + 1); !l.skipPast(tag) {
		l.failure = l.start.Errorf("expected %s to close this quote, found the end of the input", tag)
	}
	return true
}
