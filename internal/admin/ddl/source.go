package ddl

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// window is all of the input that is in memory at once, and so the furthest look ahead.
const window = 64 << 10

// source is a stream of bytes that knows its place. LF, CRLF and CR each end a line.
type source struct {
	r    io.Reader
	buf  []byte
	rest []byte // the part of buf not yet consumed
	pos  Pos
	err  error // why there is no more; io.EOF at a clean end
}

func newSource(r io.Reader) source {
	return source{
		r:   transform.NewReader(r, unicode.BOMOverride(transform.Nop)),
		buf: make([]byte, 2*window),
		pos: Pos{Line: 1, Column: 1},
	}
}

// sourceOf reads text that stood at pos in another source.
func sourceOf(text []byte, pos Pos) source { return source{rest: text, pos: pos, err: io.EOF} }

// peek returns the next n bytes, or fewer at the end. n is at most window.
func (s *source) peek(n int) []byte {
	if len(s.rest) < n {
		s.fill(n)
	}
	return s.rest[:min(n, len(s.rest))]
}

func (s *source) fill(n int) {
	if s.err != nil {
		return
	}
	kept := copy(s.buf, s.rest)
	read, err := io.ReadAtLeast(s.r, s.buf[kept:], n-kept)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	s.rest, s.err = s.buf[:kept+read], err
}

// at returns the byte i places ahead, or -1 past the end.
func (s *source) at(i int) int {
	if i >= len(s.rest) {
		if s.fill(i + 1); i >= len(s.rest) {
			return -1
		}
	}
	return int(s.rest[i])
}

func (s *source) startsWith(prefix string) bool { return string(s.peek(len(prefix))) == prefix }

// skip consumes n bytes that have been looked at.
func (s *source) skip(n int) {
	for range n {
		b := s.rest[0]
		s.rest = s.rest[1:]
		switch {
		case b == '\n', b == '\r' && s.at(0) != '\n':
			s.pos = Pos{Line: s.pos.Line + 1, Column: 1}
		case b&0xC0 != 0x80:
			s.pos.Column++
		}
	}
}

// byteSet holds only printable ASCII, so that each member is one column.
type byteSet [256]bool

func setOf(member func(byte) bool) *byteSet {
	var set byteSet
	for b := byte(' '); b <= '~'; b++ {
		set[b] = member(b)
	}
	return &set
}

// skipRun consumes and returns the members of set that come next, as far as they are in memory.
func (s *source) skipRun(set *byteSet) []byte {
	n := 0
	for n < len(s.rest) && set[s.rest[n]] {
		n++
	}
	run := s.rest[:n]
	s.rest = s.rest[n:]
	s.pos.Column += n
	return run
}

// skipLine consumes the rest of the line and its end.
func (s *source) skipLine() {
	for s.at(0) >= 0 {
		if i := bytes.IndexAny(s.rest, "\r\n"); i >= 0 {
			s.rest = s.rest[i:]
			if s.startsWith("\r\n") {
				s.skip(1)
			}
			s.skip(1)
			return
		}
		s.rest = nil
	}
}

// restOfLine returns the start of what is left of the line, without consuming it.
func (s *source) restOfLine() []byte {
	line := s.peek(maxToken)
	if i := bytes.IndexAny(line, "\r\n"); i >= 0 {
		return line[:i]
	}
	return line
}

// readPast consumes everything up to and including end, and reports whether it
// was there. It appends what came before to text, up to a length of limit.
func (s *source) readPast(end string, text []byte, limit int) ([]byte, bool) {
	for s.at(0) >= 0 {
		if s.startsWith(end) {
			s.skip(len(end))
			return text, true
		}
		n := 1 + bytes.IndexByte(s.rest[1:], end[0])
		if n == 0 {
			n = len(s.rest)
		}
		text = append(text, s.rest[:min(n, limit-len(text))]...)
		s.skip(n)
	}
	return text, false
}

// blanks counts the spaces and tabs that start i places ahead.
func (s *source) blanks(i int) int {
	n := 0
	for i+n < window/2 && (s.at(i+n) == ' ' || s.at(i+n) == '\t') {
		n++
	}
	return n
}
