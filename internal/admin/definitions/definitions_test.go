package definitions

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/idalloc/idalloc/internal/sequence"
)

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"null", "~", "010", "true", "<<", "a: b", "# c", "- d", "*e", "'f", "{g}", "step", "訂單/7 🎫", "1e3", "2026-03-01"})
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(tricky, rapid.StringN(1, 128, -1)).Filter(func(s string) bool { return sequence.ValidateName(s) == nil }).Draw(t, "name")
		r := sequence.Record{Row: sequence.NewRow(name), Description: rapid.OneOf(tricky, rapid.StringN(0, 256, -1)).Draw(t, "description")}
		r.IncrementBy = rapid.Int64().Filter(func(n int64) bool { return n != 0 }).Draw(t, "increment")
		r.MaxValue = sql.NullInt64{Int64: rapid.Int64().Draw(t, "max"), Valid: true}
		var text bytes.Buffer
		require.NoError(t, File{Sequences: []Entry{sequenceEntry(r)}}.Write(&text))
		wanted, err := Read(bytes.NewReader(text.Bytes()))
		require.NoError(t, err, text.String())
		got := wanted.Sequences[0]
		require.Equal(t, name, got.Name)
		require.Equal(t, r.Description, *got.Change.Description)
		require.Equal(t, r.IncrementBy, *got.Change.IncrementBy)
		require.Equal(t, r.MaxValue, *got.Change.MaxValue)
	})
}

func TestFilesAsPeopleTypeThem(t *testing.T) {
	r := sequence.Record{Row: sequence.NewRow("b")}
	r.Step, r.MaxStep, r.MaxValue, r.Cycle, r.Fallback = 10, 2000, sequence.Int(1_000_000), true, sequence.FallbackNone
	asJSON, err := json.MarshalIndent(File{Sequences: []Entry{sequenceEntry(r)}}.Maps(), "", "\t")
	require.NoError(t, err)
	for _, text := range []string{
		string(asJSON),
		"\uFEFF# IDs\r\n---\r\nSequences:\r\n\r\n    b:\r\n        Step: 010\r\n        max-step: 2_000\r\n        max_value: 1,000,000 # the most\r\n" +
			"        cycle: Yes\r\n        fallback: None\r\n        min_value:\r\n        failover_gap: none\r\nseries:\r\n---\r\n",
		"sequences:\n  a: &small {step: 10, max_step: '2000', cycle: off}\n  b: {<<: *small, max_value: 1000000, cycle: true, fallback: none}",
	} {
		wanted, err := Read(strings.NewReader(text))
		require.NoError(t, err, text)
		b := wanted.Sequences[len(wanted.Sequences)-1]
		got, err := b.Change.NewRecord(b.Name)
		require.NoError(t, err)
		require.Equal(t, r.Definition, got.Definition, text)
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "it is empty",
		"# nothing\n":                          "it is empty",
		"orders:\n  step: 5":                   `line 1: unknown section "orders"`,
		"sequences:\n  - name: a":              "line 2: expected a name and a colon",
		"sequences:\n  a:\n  A:":               `line 3: "A" is on line 2 already`,
		"sequences:\n  a:\n  step: 5":          "line 3: step stands where a name should",
		"sequences:\n  a:\n    stpe: 5":        `line 3: stpe of "a": unknown field`,
		"sequences:\n  a:\n    max_id: 5":      `line 3: max_id of "a": unknown field`,
		"sequences:\n  a:\n    step: 1.000":    `line 3: step of "a": "1.000" is no whole number`,
		"sequences:\n  a:\n    step: 0":        "line 2: invalid sequence",
		"sequences:\n  a:\n    step:5":         `line 2: under "a", write each field once`,
		"sequences:\n  a: {step: 1, step: 2}":  `line 2: under "a", write each field once`,
		"sequences:\n  a: {step: 1, Step: 2}":  "given twice",
		"sequences:\n  a: &x {<<: *x}":         "line 2",
		"sequences:\n\ta:":                     "indent with spaces",
		"sequences:\n---\nseries:":             "second YAML document",
		"series:\n  so:\n    format: {n}":      `line 3: format of "so": give one value`,
		"series:\n  so:\n    format: x{dd}{n}": `line 2: series "so"`,
		strings.Repeat("#", maxFileSize+1):     "16 MiB",
	} {
		_, err := Read(strings.NewReader(text))
		require.ErrorContains(t, err, want, "%.80s", text)
	}
}
