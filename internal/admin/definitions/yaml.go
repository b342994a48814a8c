package definitions

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// The YAML library builds a whole document at once, in up to a hundred times the memory of its text. So a long
// file is cut between entries, and reaches the library as many documents. One decoder reads them all, and
// keeps the anchors of each for the next.
const (
	// A piece ends at the first entry past pieceSize. One that finds none within maxPiece is refused.
	pieceSize = 64 << 10
	maxPiece  = 1 << 20

	// pieceStart opens each piece but the first. Its two lines are not the file's.
	pieceTag        = "!piece"
	pieceStart      = "--- " + pieceTag + "\n" + "same section:\n"
	pieceStartLines = 2
)

func parseYAML(text *bufio.Reader, c *collector) error {
	pieces := &pieceReader{text: text}
	found := false
	for decoder := yaml.NewDecoder(pieces); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		pieces.restoreLines(&document)
		switch {
		case errors.Is(err, io.EOF) && !found:
			// A failed export leaves such a file behind, and a check against it must not pass.
			return errors.New("it is empty: " + expectedForm)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return pieces.explain(err)
		case isNull(document.Content[0]):
			continue
		case found && document.Content[0].Tag != pieceTag:
			return errorAt(&document, errors.New("a second YAML document starts here: join the two"))
		}
		if err := collect(document.Content[0], found, c); err != nil {
			return err
		}
		found = true
	}
}

// collect hands a piece over. If it continues another, so does its first section.
func collect(root *yaml.Node, continues bool, c *collector) error {
	return eachPair(root, func(section, entries *yaml.Node) error {
		if !continues || section != root.Content[0] {
			if err := c.section(section); err != nil {
				return err
			}
		}
		return eachPair(entries, c.entry)
	})
}

func eachPair(mapping *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if mapping.Kind != yaml.MappingNode && !isNull(mapping) {
		return errorAt(mapping, errNoMapping)
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if err := visit(pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}

// pieceReader passes a file on with pieceStart between its pieces.
type pieceReader struct {
	text    *bufio.Reader
	pending bytes.Buffer
	err     error

	line, size int // the file's lines so far, and the bytes of this piece
	// inSection says that the last line with no indent opened a section, and indent is that of the section's entries.
	inSection bool
	indent    int
	// starts has the line of each pieceStart, as the library counts.
	starts []int
	// pasted is the first of the pastedForms that a line has had, which may explain an error.
	pasted error
}

func (r *pieceReader) Read(p []byte) (int, error) {
	for r.pending.Len() == 0 && r.err == nil {
		r.err = r.readLine()
	}
	if r.pending.Len() == 0 {
		return 0, r.err
	}
	return r.pending.Read(p)
}

var sectionLine = regexp.MustCompile(`^["']?\w+["']?\s*:\s*(#.*\s*)?$`)

// pastedForms come with text from a chat, a web page or an editor's settings. Inside a value they do no harm.
var pastedForms = []struct{ text, remedy string }{
	{"```", "Markdown's ```: remove it"},
	{":\u00a0", "a no-break space after its colon: type a plain one"},
	{"// ", "a comment with //, which neither JSON nor YAML allows: remove it"},
}

func (r *pieceReader) readLine() error {
	line, err := r.text.ReadSlice('\n')
	r.line++
	for _, form := range pastedForms {
		if r.pasted == nil && bytes.Contains(line, []byte(form.text)) {
			r.pasted = fmt.Errorf("line %d has %s", r.line, form.remedy)
		}
	}
	if r.startsEntry(line) && r.size > pieceSize {
		r.starts, r.size = append(r.starts, r.line+pieceStartLines*len(r.starts)), 0
		r.pending.WriteString(pieceStart)
	}
	if r.size += len(line); r.size >= maxPiece {
		return fmt.Errorf("line %d: %d MiB have passed without a new definition: %s", r.line, maxPiece>>20, expectedForm)
	}
	r.pending.Write(line)
	return err
}

// startsEntry follows the file's indentation, and reports whether a line starts an entry that is not its section's first.
func (r *pieceReader) startsEntry(line []byte) bool {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	switch content = bytes.TrimSpace(content); {
	case len(content) == 0 || content[0] == '#':
	case indent == 0:
		r.inSection, r.indent = sectionLine.Match(line), 0
	case r.indent == 0:
		r.indent = indent
	default:
		// A long name is written as "? name", and its fields follow ": " at the same indent.
		return r.inSection && indent == r.indent && content[0] != ':'
	}
	return false
}

// fileLine turns a line as the library counts into the file's.
func (r *pieceReader) fileLine(line int) int {
	before, _ := slices.BinarySearch(r.starts, line)
	return line - pieceStartLines*before
}

func (r *pieceReader) restoreLines(node *yaml.Node) {
	node.Line = r.fileLine(node.Line)
	for _, child := range node.Content {
		r.restoreLines(child)
	}
}

var lineInError = regexp.MustCompile(`^yaml: line (\d+)`)

// explain returns the reader's own error, or the library's with the file's line and a remedy.
func (r *pieceReader) explain(err error) error {
	if r.err != nil && !errors.Is(r.err, io.EOF) {
		return r.err
	}
	message := err.Error()
	if match := lineInError.FindStringSubmatch(message); match != nil {
		line, _ := strconv.Atoi(match[1]) // digits that the library has printed
		message = fmt.Sprint("yaml: line ", r.fileLine(line), message[len(match[0]):])
	}
	if r.pasted != nil {
		message = fmt.Sprintf("%s; %v; otherwise", message, r.pasted)
	}
	return errors.New(message + ": save it as UTF-8, indent with spaces, and put quotes around a value that starts with { or has a colon")
}
