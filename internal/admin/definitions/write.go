// Package definitions reads and writes the file that `idalloc export` and
// `idalloc apply` share: sequences and series in YAML, without their positions.
package definitions

import (
	"bufio"
	"cmp"
	"context"
	"database/sql"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence"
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
type File struct{ Sequences, Series []Entry }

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
		{Key: "format", Value: d.Format, isText: true},
		{Key: "zone", Value: d.Zone, isText: true},
		{Key: "reset", Value: string(d.Reset)},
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
	allSeries, err := admin.AllSeries(ctx, db)
	if err != nil {
		return file, err
	}
	site, err := db.Site(ctx)
	if err != nil {
		return file, err
	}
	for _, r := range records {
		if site.Further() && r.MinValue.Int64 == site.Start() {
			r.MinValue = sql.NullInt64{} // the site's, not the sequence's
		}
		if !series.IsPeriodRow(r.Name) {
			file.Sequences = append(file.Sequences, sequenceEntry(r))
		}
	}
	for _, d := range allSeries {
		file.Series = append(file.Series, seriesEntry(d))
	}
	// Each server has its own collation, and a file should not change with it.
	byName := func(a, b Entry) int { return cmp.Compare(sequence.FoldName(a.Name), sequence.FoldName(b.Name)) }
	slices.SortFunc(file.Sequences, byName)
	slices.SortFunc(file.Series, byName)
	return file, nil
}

// Write writes the file as YAML, one field a line, so that a change is a small diff.
func (f File) Write(w io.Writer) error {
	root := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalar("sequences", true), section(f.Sequences)}}
	if len(f.Series) > 0 {
		root.Content = append(root.Content, scalar("series", true), section(f.Series))
	}
	buffered := bufio.NewWriter(w)
	encoder := yaml.NewEncoder(buffered)
	encoder.SetIndent(2)
	return cmp.Or(encoder.Encode(root), encoder.Close(), buffered.Flush())
}

func section(entries []Entry) *yaml.Node {
	all := &yaml.Node{Kind: yaml.MappingNode}
	for _, entry := range entries {
		fields := &yaml.Node{Kind: yaml.MappingNode}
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

// Maps returns the file's sections for JSON, in which every value is a string.
func (f File) Maps() map[string]map[string]map[string]string {
	sections := map[string]map[string]map[string]string{}
	for name, entries := range map[string][]Entry{"sequences": f.Sequences, "series": f.Series} {
		sections[name] = map[string]map[string]string{}
		for _, entry := range entries {
			fields := map[string]string{}
			for _, field := range entry.Fields {
				if !field.isDefault {
					fields[field.Key] = field.Value
				}
			}
			sections[name][entry.Name] = fields
		}
	}
	return sections
}
