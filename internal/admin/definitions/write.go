// Package definitions reads and writes the file that `idalloc export` and
// `idalloc apply` share: sequences and series in YAML, without their positions.
package definitions

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/numberformat"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

// A Field is one line of a definition.
type Field struct {
	Key, Value string
	// isText marks a value that needs quotes where it looks like a number.
	isText bool
	// isDefault marks a value that the file leaves out.
	isDefault bool
}

// An Entry is a sequence or a series.
type Entry struct {
	Name   string
	Fields []Field
}

// A File is a database's definitions, by name.
type File struct {
	Sequences []sequence.Record
	Series    []series.Definition
}

func number(key string, value int64) Field {
	return Field{Key: key, Value: strconv.FormatInt(value, 10)}
}

func bound(key string, value sql.NullInt64) Field {
	if !value.Valid {
		return Field{Key: key, Value: "none", isDefault: true}
	}
	return number(key, value.Int64)
}

// sequenceEntry has the steps and the fallback even at their defaults, since those depend on the other fields.
func sequenceEntry(r sequence.Record) Entry {
	return Entry{r.Name, []Field{
		{Key: "description", Value: r.Description, isText: true, isDefault: r.Description == ""},
		{Key: "kind", Value: string(r.Kind), isDefault: !r.ByTime()},
		{Key: "increment_by", Value: strconv.FormatInt(r.IncrementBy, 10), isDefault: r.IncrementBy == 1},
		bound("min_value", r.MinValue),
		bound("max_value", r.MaxValue),
		{Key: "cycle", Value: strconv.FormatBool(r.Cycle), isDefault: !r.Cycle},
		number("step", r.Step),
		number("max_step", r.MaxStep),
		{Key: "cover", Value: sequence.FormatCover(r.Cover), isDefault: r.Cover == sequence.DefaultCover},
		{Key: "fallback", Value: string(r.Fallback)},
		bound("failover_gap", r.FailoverGap),
	}}
}

func seriesEntry(d series.Definition) Entry {
	return Entry{d.Name, []Field{
		{Key: "format", Value: numberformat.Quote(d.Format), isText: true},
		{Key: "zone", Value: d.Zone, isText: true},
		{Key: "reset", Value: string(d.Reset)},
		{Key: "year_starts", Value: d.YearStarts, isText: true, isDefault: d.YearStarts == ""},
		number("step", d.Step),
		number("max_step", d.MaxStep),
		number("failover_gap", d.FailoverGap),
	}}
}

// Export reads a database's definitions. It takes no lock.
func Export(ctx context.Context, db *admindb.DB) (file File, err error) {
	records, err := db.Records(ctx)
	if err != nil {
		return file, err
	}
	allSeries, err := db.AllSeries(ctx)
	if err != nil {
		return file, err
	}
	site, err := db.Site(ctx)
	if err != nil {
		return file, err
	}
	file.Sequences = slices.DeleteFunc(records, func(r sequence.Record) bool { return series.IsPeriodRow(r.Name) })
	for i, r := range file.Sequences {
		if site.Further() && r.MinValue.Int64 == site.Start() {
			file.Sequences[i].MinValue = sql.NullInt64{} // the site's, not the sequence's
		}
	}
	file.Series = allSeries
	// Each server has its own collation, and a file should not change with it.
	byName := func(a, b string) int { return cmp.Compare(sequence.FoldName(a), sequence.FoldName(b)) }
	slices.SortFunc(file.Sequences, func(a, b sequence.Record) int { return byName(a.Name, b.Name) })
	slices.SortFunc(file.Series, func(a, b series.Definition) int { return byName(a.Name, b.Name) })
	return file, nil
}

// Write writes the file as YAML, one field a line, so that a change is a small diff.
func (f File) Write(w io.Writer) error {
	if len(f.Sequences) == 0 {
		if _, err := io.WriteString(w, "sequences: {}\n"); err != nil {
			return err
		}
	}
	if err := writeSection(w, "sequences", f.Sequences, sequenceEntry); err != nil {
		return err
	}
	return writeSection(w, "series", f.Series, seriesEntry)
}

// writeSection encodes a few entries at a time, since the library keeps some 10 KB for each until its document ends.
func writeSection[T any](w io.Writer, title string, all []T, entryOf func(T) Entry) error {
	const batchSize = 100
	skip := 0
	for batch := range slices.Chunk(all, batchSize) {
		var text bytes.Buffer
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		root := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar(title, true), section(batch, entryOf)}}
		if err := cmp.Or(encoder.Encode(root), encoder.Close()); err != nil {
			return err
		}
		if _, err := w.Write(text.Bytes()[skip:]); err != nil {
			return err
		}
		skip = len(title + ":\n")
	}
	return nil
}

func section[T any](definitions []T, entryOf func(T) Entry) *yaml.Node {
	all := &yaml.Node{Kind: yaml.MappingNode}
	for _, definition := range definitions {
		entry, fields := entryOf(definition), &yaml.Node{Kind: yaml.MappingNode}
		for _, field := range entry.Fields {
			if !field.isDefault {
				fields.Content = append(fields.Content, scalar(field.Key, true), scalar(field.Value, field.isText))
			}
		}
		all.Content = append(all.Content, scalar(entry.Name, true), fields)
	}
	return all
}

func scalar(value string, isText bool) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value}
	if isText {
		node.Tag = "!!str"
	}
	if strings.ContainsFunc(value, unicode.IsControl) {
		node.Style = yaml.DoubleQuotedStyle // it stays on one line
	}
	return node
}

// JSON returns the file's sections for encoding/json, in which every value is a string.
func (f File) JSON() map[string]map[string]json.RawMessage {
	return map[string]map[string]json.RawMessage{"sequences": jsonSection(f.Sequences, sequenceEntry), "series": jsonSection(f.Series, seriesEntry)}
}

// jsonSection encodes each entry at once, since its text takes a fraction of the memory of its map.
func jsonSection[T any](definitions []T, entryOf func(T) Entry) map[string]json.RawMessage {
	all := make(map[string]json.RawMessage, len(definitions))
	for _, definition := range definitions {
		entry, fields := entryOf(definition), map[string]string{}
		for _, field := range entry.Fields {
			if !field.isDefault {
				fields[field.Key] = field.Value
			}
		}
		all[entry.Name], _ = json.Marshal(fields) // cannot fail for strings
	}
	return all
}
