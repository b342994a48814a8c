package definitions

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// isJSON tells JSON from YAML in braces. The YAML library cannot read both: it refuses \/ and surrogate pairs.
// A file that is too long to look at whole would be too long for one piece of YAML.
func isJSON(text *bufio.Reader) bool {
	start, err := text.Peek(maxPiece)
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) && (err == nil || json.Valid(start))
}

// jsonParser hands a file over one entry at a time, in the nodes that YAML would give.
type jsonParser struct {
	decoder *json.Decoder
	// uncounted is the text from offset on, and line is the line at offset.
	uncounted bytes.Buffer
	offset    int64
	line      int
}

func parseJSON(text *bufio.Reader, c *collector) error {
	p := &jsonParser{line: 1}
	p.decoder = json.NewDecoder(io.TeeReader(text, &p.uncounted))
	p.decoder.UseNumber()
	err := p.eachKey(func(section *yaml.Node) error {
		if err := c.section(section); err != nil {
			return err
		}
		return p.eachKey(func(name *yaml.Node) error {
			fields, err := p.fields(name)
			if err != nil {
				return err
			}
			return c.entry(name, fields)
		})
	})
	if err != nil {
		return err
	}
	if extra, err := p.next(); !errors.Is(err, io.EOF) {
		return errorAt(extra, errors.New("more follows the end of the JSON: remove it"))
	}
	return nil
}

func (p *jsonParser) fields(name *yaml.Node) (*yaml.Node, error) {
	fields := &yaml.Node{Kind: yaml.MappingNode}
	return fields, p.eachKey(func(key *yaml.Node) error {
		value, err := p.next()
		if err == nil && (value.Kind != yaml.ScalarNode || len(fields.Content) == 2*maxFields) {
			err = errorAt(key, fmt.Errorf("under %q, give each field once, with one value", name.Value))
		}
		fields.Content = append(fields.Content, key, value)
		return err
	})
}

// eachKey goes through an object, or null. visit reads the key's value.
func (p *jsonParser) eachKey(visit func(key *yaml.Node) error) error {
	opening, err := p.next()
	switch {
	case err != nil || isNull(opening):
		return err
	case opening.Kind != yaml.MappingNode:
		return errorAt(opening, errNoMapping)
	}
	for p.decoder.More() {
		key, err := p.next()
		if err == nil {
			err = visit(key)
		}
		if err != nil {
			return err
		}
	}
	_, err = p.next()
	return err
}

// next returns a token as a node. Of an object or an array it reads only the bracket.
func (p *jsonParser) next() (*yaml.Node, error) {
	token, err := p.decoder.Token()
	text := p.uncounted.Next(int(p.decoder.InputOffset() - p.offset))
	p.line += bytes.Count(text, []byte("\n"))
	p.offset = p.decoder.InputOffset()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch {
	case err != nil:
		return node, errorAt(node, fmt.Errorf("the JSON is damaged or cut short: %w", err))
	case !utf8.Valid(text): // the library would put U+FFFD into a name
		return node, errorAt(node, errors.New("this is not UTF-8: save the file in that encoding"))
	case token == json.Delim('{'):
		node.Kind = yaml.MappingNode
	case token == json.Delim('['):
		node.Kind = yaml.SequenceNode
	case token == nil:
		node.Tag = "!!null"
	default:
		node.Tag, node.Value = "!!str", fmt.Sprint(token)
	}
	return node, nil
}
