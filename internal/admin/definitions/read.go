package definitions

import (
	"bufio"
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/numberformat"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

const (
	// maxFileSize and maxDefinitions are twice what 500,000 sequences need, with descriptions and as JSON.
	maxFileSize    = 256 << 20
	maxDefinitions = 1_000_000
	// maxFields stops a misindented file early: the library compares each key of a definition with every other.
	maxFields = 32

	expectedForm = "write it as `idalloc export` does, with names under `sequences:` or `series:`"
)

// Read parses a file, in YAML or JSON. Its errors name the line. It keeps the definitions in memory, and not their text.
func Read(r io.Reader) (admin.Wanted, error) {
	limited := &io.LimitedReader{R: r, N: maxFileSize + 1}
	text := bufio.NewReaderSize(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), maxPiece)
	parse := parseYAML
	if isJSON(text) {
		parse = parseJSON
	}
	c := collector{sections: keyLines{}}
	err := parse(text, &c)
	if limited.N == 0 {
		err = fmt.Errorf("it is larger than the limit of %d MiB", maxFileSize>>20)
	}
	return c.wanted, err
}

// A collector is given a file's sections and entries in order.
type collector struct {
	wanted   admin.Wanted
	sections keyLines
	// names and inSeries belong to the latest section.
	names    keyLines
	inSeries bool
}

func (c *collector) section(key *yaml.Node) error {
	c.names, c.inSeries = keyLines{}, strings.EqualFold(key.Value, "series")
	if !c.inSeries && !strings.EqualFold(key.Value, "sequences") {
		return errorAt(key, fmt.Errorf("unknown section %.40q: %s", key.Value, expectedForm))
	}
	return c.sections.add(key)
}

func (c *collector) entry(name, fields *yaml.Node) error {
	if len(c.wanted.Sequences)+len(c.wanted.Series) == maxDefinitions {
		return errorAt(name, fmt.Errorf("a file holds at most %d definitions: split it", maxDefinitions))
	}
	if err := c.names.add(name); err != nil {
		return err
	}
	if c.inSeries {
		d, err := readSeries(name, fields)
		c.wanted.Series = append(c.wanted.Series, d)
		return err
	}
	w, err := readSequence(name, fields)
	c.wanted.Sequences = append(c.wanted.Sequences, w)
	return err
}

// keyLines has the line of each key of a mapping.
type keyLines map[string]int

// add refuses a key that comes twice.
func (lines keyLines) add(key *yaml.Node) error {
	if key.Kind != yaml.ScalarNode {
		return errorAt(key, errors.New("put quotes around this name"))
	}
	folded := sequence.FoldName(key.Value)
	if line, twice := lines[folded]; twice {
		return errorAt(key, fmt.Errorf("%q is on line %d already: remove one", key.Value, line))
	}
	lines[folded] = key.Line
	return nil
}

func errorAt(node *yaml.Node, err error) error { return fmt.Errorf("line %d: %w", node.Line, err) }

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

var errNoMapping = errors.New("expected a name and a colon: " + expectedForm)

// readSequence gives each field that is left out its default, so that removing
// a line undoes it. The steps and the fallback are the exception: they are chosen
// once, and then stay, also when a later release has other defaults.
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
	if err := c.Check(name.Value); err != nil {
		return admin.WantedSequence{}, errorAt(name, err)
	}
	return admin.WantedSequence{Name: name.Value, Change: c}, nil
}

func readSeries(name, fields *yaml.Node) (series.Definition, error) {
	d := series.Definition{Name: name.Value}
	err := readFields(name, fields, map[string]setter{
		"format": set(&d.Format, parseText), "zone": set(&d.Zone, parseText), "reset": set(&d.Reset, numberformat.ParseReset),
		"year_starts": set(&d.YearStarts, parseText),
		"step":        set(&d.Step, parseNumber), "max_step": set(&d.MaxStep, parseNumber), "failover_gap": set(&d.FailoverGap, parseNumber),
	})
	if err != nil {
		return d, err
	}
	if _, err := d.Complete(); err != nil {
		return d, errorAt(name, cmp.Or(numberformat.CheckTyped(d.Format), err))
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
