package idtext

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLineBytes = 4096
	readBytes    = 64 << 10
)

// Line is a line of input that holds something.
type Line struct {
	Number int
	Text   string
}

// Lines yields the lines of r, in constant memory. It leaves out blank lines, # comments and table borders.
// A line over 4,096 bytes is cut there and ends in "…". An error ends the sequence.
func Lines(r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		scanner.Buffer(make([]byte, readBytes), readBytes)
		scanner.Split(new(lineSplitter).split)
		for number := 1; scanner.Scan(); number++ {
			if text := scanner.Text(); !isFiller(text) && !yield(Line{Number: number, Text: text}, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(Line{}, fmt.Errorf("read the input: %w", err))
		}
	}
}

func isFiller(text string) bool {
	if text != "" && isDigit(rune(text[0])) {
		return false
	}
	text = Unwrap(text)
	return strings.Trim(text, "+-|,;\" \t") == "" || text == "#" || strings.HasPrefix(text, "# ")
}

// lineSplitter differs from bufio.ScanLines in that a lone CR ends a line, and a long line does not end the input.
type lineSplitter struct {
	afterCR bool
	cut     []byte // the start of a long line whose end is still to come
}

func (s *lineSplitter) split(data []byte, atEOF bool) (int, []byte, error) {
	skip := 0
	if s.afterCR && len(data) > 0 && data[0] == '\n' {
		skip = 1
	}
	line := data[skip:]
	end := bytes.IndexAny(line, "\r\n")
	if end >= 0 {
		line = line[:end]
	}
	if s.cut == nil && len(line) > maxLineBytes {
		s.cut = append(bytes.Clone(line[:maxLineBytes]), "…"...)
	}
	advance := skip + len(line)
	switch {
	case end >= 0:
		s.afterCR = data[advance] == '\r'
		advance++
	case s.cut != nil && !atEOF:
		s.afterCR = false
		return advance, nil, nil
	case !atEOF || s.cut == nil && len(line) == 0:
		return 0, nil, nil
	}
	if s.cut != nil {
		line, s.cut = s.cut, nil
	}
	return advance, line, nil
}
