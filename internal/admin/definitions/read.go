package definitions

import (
	"bytes"
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/numberformat"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store/bounded"
)

const (
	// maxFileSize holds about 200,000 sequences.
	maxFileSize = 16 << 20
	// maxFields stops a misindented file early: the library compares each key of a definition with every other.
	maxFields = 32

	expectedForm = "write it as `idalloc export` does, with names under `sequences:` or `series:`"
)

// Read parses a file, in YAML or JSON. Its errors name the line.
func Read(r io.Reader) (wanted admin.Wanted, err error) {
	root, err := parse(r)
	if err != nil {
		return wanted, err
	}
	err = eachPair(root, func(section, entries *yaml.Node) error {
		switch strings.ToLower(section.Value) {
		case "sequences":
			return eachEntry(entries, &wanted.Sequences, readSequence)
		case "series":
			return eachEntry(entries, &wanted.Series, readSeries)
		}
		return errorAt(section, fmt.Errorf("unknown section %.40q: %s", section.Value, expectedForm))
	})
	return wanted, err
}

func parse(r io.Reader) (*yaml.Node, error) {
	text, err := bounded.ReadAll(r, maxFileSize)
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			// A failed export leaves such a file behind, and a check against it must not pass.
			return nil, errors.New("it is empty: " + expectedForm)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%w: save it as UTF-8, indent with spaces, and put quotes around a value that starts with { or has a colon", err)
		case isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(&document, errors.New("a second YAML document starts here: join the two"))
		default:
			root = document.Content[0]
		}
	}
}

func errorAt(node *yaml.Node, err error) error { return fmt.Errorf("line %d: %w", node.Line, err) }

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// eachPair goes through a mapping in the file's order, and refuses a key that comes twice.
func eachPair(mapping *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if mapping.Kind != yaml.MappingNode && !isNull(mapping) {
		return errorAt(mapping, errors.New("expected a name and a colon: "+expectedForm))
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, folded := pair[0], sequence.FoldName(pair[0].Value)
		if key.Kind != yaml.ScalarNode {
			return errorAt(key, errors.New("put quotes around this name"))
		}
		if line, twice := lines[folded]; twice {
			return errorAt(key, fmt.Errorf("%q is on line %d already: remove one", key.Value, line))
		}
		lines[folded] = key.Line
		if err := visit(key, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func eachEntry[T any](entries *yaml.Node, all *[]T, read func(name, fields *yaml.Node) (T, error)) error {
	return eachPair(entries, func(name, fields *yaml.Node) error {
		entry, err := read(name, fields)
		*all = append(*all, entry)
		return err
	})
}

// readSequence gives each field that is left out its default, so that removing
// a line undoes it. The steps are the exception: they are chosen once, and then stay.
func readSequence(name, fields *yaml.Node) (admin.WantedSequence, error) {
	c := admin.Change{
		IncrementBy: new(int64(1)), MinValue: new(sql.NullInt64), MaxValue: new(sql.NullInt64), FailoverGap: new(sql.NullInt64),
		Cover: new(int64(sequence.DefaultCover)), Cycle: new(false), Kind: new(sequence.KindSegments), Description: new(""),
	}
	err := readFields(name, fields, map[string]setter{
		"start": optional(&c.Start, parseNumber), "step": optional(&c.Step, parseNumber), "max_step": optional(&c.MaxStep, parseNumber),
		"cover":        set(c.Cover, sequence.ParseCover),
		"increment_by": set(c.IncrementBy, parseNumber), "min_value": set(c.MinValue, parseBound), "max_value": set(c.MaxValue, parseBound),
		"failover_gap": set(c.FailoverGap, parseBound), "cycle": set(c.Cycle, parseBool), "description": set(c.Description, parseText),
		"kind":     set(c.Kind, oneOf(sequence.KindSegments, sequence.KindSnowflake, sequence.KindSnowflake53)),
		"fallback": optional(&c.Fallback, oneOf(sequence.FallbackSnowflake, sequence.FallbackSnowflake53, sequence.FallbackNone)),
	})
	if err != nil {
		return admin.WantedSequence{}, err
	}
	if c.Fallback == nil {
		if c.Fallback = new(sequence.FallbackSnowflake); *c.Kind == sequence.KindSnowflake53 {
			c.Fallback = new(sequence.FallbackSnowflake53)
		}
	}
	if err := c.Check(name.Value); err != nil {
		return admin.WantedSequence{}, errorAt(name, err)
	}
	return admin.WantedSequence{Name: name.Value, Change: c}, nil
}

func readSeries(name, fields *yaml.Node) (series.Definition, error) {
	d := series.Definition{Name: name.Value}
	err := readFields(name, fields, map[string]setter{
		"format": set(&d.Format, parseText), "zone": set(&d.Zone, parseText), "reset": set(&d.Reset, numberformat.ParseReset),
		"step": set(&d.Step, parseNumber), "max_step": set(&d.MaxStep, parseNumber), "failover_gap": set(&d.FailoverGap, parseNumber),
	})
	if err != nil {
		return d, err
	}
	if _, err := d.Complete(); err != nil {
		return d, errorAt(name, err)
	}
	return d, nil
}

// otherKeys are the spellings that flags have taught people.
var otherKeys = strings.NewReplacer("-", "_", " ", "_", "tz", "zone")

func readFields(name, fields *yaml.Node, setters map[string]setter) error {
	if _, isKey := setters[name.Value]; isKey && fields.Kind == yaml.ScalarNode && !isNull(fields) {
		return errorAt(name, fmt.Errorf("%s stands where a name should: indent it under its name", name.Value))
	}
	// Decoding resolves aliases and merges, such as <<: *tenant.
	var values map[string]yaml.Node
	if len(fields.Content) > 2*maxFields || fields.Decode(&values) != nil {
		return errorAt(name, fmt.Errorf("under %q, write each field once, on a line of its own, as in `step: 1000`", name.Value))
	}
	seen := map[string]bool{}
	for _, written := range slices.Sorted(maps.Keys(values)) {
		node, key := values[written], otherKeys.Replace(strings.ToLower(written))
		value := cmp.Or(node.Alias, &node)
		var err error
		switch setField := setters[key]; {
		case setField == nil:
			err = fmt.Errorf("unknown field; use %s", strings.Join(slices.Sorted(maps.Keys(setters)), ", "))
		case seen[key]:
			err = errors.New("it is given twice: remove one")
		case value.Kind != yaml.ScalarNode:
			err = errors.New("give one value, with quotes around it if it starts with { or [")
		case !isNull(value):
			err = setField(value.Value)
		}
		if seen[key] = true; err != nil {
			return errorAt(&node, fmt.Errorf("%.40s of %q: %w", written, name.Value, err))
		}
	}
	return nil
}
