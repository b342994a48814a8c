package definitions

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	_ "github.com/idalloc/idalloc/internal/testkit/seeded"
)

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"null", "~", "010", "true", "<<", "a: b", "# c", "- d", "*e", "'f", "{g}", "step", "訂單/7 🎫", "1e3", "2026-03-01"})
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(tricky, rapid.StringN(1, 128, -1)).Filter(func(s string) bool { return sequence.ValidateName(s) == nil }).Draw(t, "name")
		r := sequence.Record{Row: sequence.NewRow(name), Description: rapid.OneOf(tricky, rapid.StringN(0, 256, -1)).Draw(t, "description")}
		r.IncrementBy = rapid.Int64().Filter(func(n int64) bool { return n != 0 }).Draw(t, "increment")
		r.MaxValue = sql.NullInt64{Int64: rapid.Int64().Draw(t, "max"), Valid: true}
		var text bytes.Buffer
		require.NoError(t, File{Sequences: []sequence.Record{r}}.Write(&text))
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
	asJSON, err := json.MarshalIndent(File{Sequences: []sequence.Record{r}}.JSON(), "", "\t")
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
		"":                                                           "it is empty",
		"# nothing\n":                                                "it is empty",
		"orders:\n  step: 5":                                         `line 1: unknown section "orders"`,
		"sequences:\n  - name: a":                                    "line 2: expected a name and a colon",
		"sequences:\n  a:\n  A:":                                     `line 3: "A" is on line 2 already`,
		"sequences:\n  a:\n  step: 5":                                "line 3: step stands where a name should",
		"sequences:\n  a:\n    stpe: 5":                              `line 3: stpe of "a": unknown field`,
		"sequences:\n  a:\n    max_id: 5":                            `line 3: max_id of "a": unknown field`,
		"sequences:\n  a:\n    step: 1.000":                          `line 3: step of "a": "1.000" is no whole number`,
		"sequences:\n  a:\n    step: 0":                              "line 2: invalid sequence",
		"sequences:\n  a:\n    step:5":                               `line 2: under "a", write each field once`,
		"sequences:\n  a: {step: 1, step: 2}":                        `line 2: under "a", write each field once`,
		"sequences:\n  a: {step: 1, Step: 2}":                        "given twice",
		"sequences:\n  a: &x {<<: *x}":                               "line 2",
		"sequences:\n\ta:":                                           "indent with spaces",
		"sequences:\n---\nseries:":                                   "second YAML document",
		"series:\n  so:\n    format: {n}":                            `line 3: format of "so": give one value`,
		"series:\n  so:\n    format: x{dd}{n}":                       `line 2: series "so"`,
		"series:\n  so:\n    format: A%Y-%06d":                       `line 2: format "A%Y-%06d": %Y would be printed as it stands; write A{yyyy}-{n:6}`,
		"{\n\"sequences\": {\"a\": {\n\"stpe\": 5}}}":                `line 3: stpe of "a": unknown field`,
		`{"sequences": {"a": {}, "A": null}}`:                        `"A" is on line 1 already`,
		"{\"sequences\": {\"caf\xe9\": {}}}":                         "not UTF-8",
		"```yaml\nsequences:\n```":                                   "line 1 has Markdown",
		"sequences:\n  a:\n    step:\u00a05\n    cycle: no":          "line 3 has a no-break space",
		"{\n // IDs\n \"sequences\": {\"a\": {}},\n \"series\": {}}": "line 2 has a comment",
		`{"sequences": [{"a": {}}]}`:                                 "line 1: expected a name",
		`{"sequences": {"a": {"step": [1]}}}`:                        "with one value",
	} {
		_, err := Read(strings.NewReader(text))
		require.ErrorContains(t, err, want, "%.80s", text)
	}
}

func TestJSONHasItsOwnEscapes(t *testing.T) {
	wanted, err := Read(strings.NewReader("\uFEFF" + `{"series":{"fv":{"format":"FV\/{n:5}\/{yyyy}\ud83c\udfab","zone":"Europe\/Warsaw","step":5}}}`))
	require.NoError(t, err)
	require.Equal(t, []series.Definition{{Name: "fv", Format: "FV/{n:5}/{yyyy}🎫", Zone: "Europe/Warsaw", Step: 5}}, wanted.Series)
}

// longFile is larger than a piece may be. Its names are long enough to be written as "? name".
func longFile(t *testing.T) (file File, asYAML, asJSON string) {
	t.Helper()
	for i := range 2800 {
		r := sequence.Record{Row: sequence.NewRow(fmt.Sprint(strings.Repeat("訂", i%2*50), "t", i)), Description: strings.Repeat("words ", 40) + "end"}
		file.Sequences = append(file.Sequences, r)
	}
	d, err := series.Definition{Name: "so", Format: "{'%Y'}{fy}-{n}", YearStarts: "04-01"}.CompleteNew()
	require.NoError(t, err)
	file.Series = append(file.Series, d)
	var text strings.Builder
	require.NoError(t, file.Write(&text))
	indented, err := json.MarshalIndent(file.JSON(), "", " ")
	require.NoError(t, err)
	require.Greater(t, min(text.Len(), len(indented)), maxPiece)
	return file, text.String(), string(indented)
}

func TestALongFileIsReadInPieces(t *testing.T) {
	file, asYAML, asJSON := longFile(t)
	for _, text := range []string{asYAML, asJSON} {
		wanted, err := Read(strings.NewReader(text))
		require.NoError(t, err)
		require.Len(t, wanted.Sequences, len(file.Sequences))
		d, err := wanted.Series[0].CompleteNew()
		require.NoError(t, err)
		require.Equal(t, file.Series[0], d)
	}
	_, err := Read(strings.NewReader(asJSON[:len(asJSON)-1]))
	require.ErrorContains(t, err, "cut short")

	sequences, _, _ := strings.Cut(strings.Replace(asYAML, "  t0:", "  t0: &first", 1), "series:")
	wanted, err := Read(strings.NewReader(sequences + "  last: {<<: *first}"))
	require.NoError(t, err)
	require.Equal(t, file.Sequences[0].Description, *wanted.Sequences[len(file.Sequences)].Change.Description, "an anchor outlasts its piece")
	for last, want := range map[string]string{
		"  T0:": `"T0" is on line 2 already`, "  a: {stpe: 1}": "stpe", "  a: @": "found character", "sequences:": `"sequences" is on line 1 already`,
	} {
		_, err := Read(strings.NewReader(sequences + last))
		require.ErrorContains(t, err, fmt.Sprintf("line %d: %s", strings.Count(sequences, "\n")+1, want))
	}
}

func TestAWrongFileIsRefusedFromItsStart(t *testing.T) {
	for start, filler := range map[string]string{
		"": "- a\n", "[": "a,", "sequences:\n": "  - a\n", "sequences:\n  a:\n": "    - b\n", "#": "#", `{"sequences":{"a":{`: `"b":1,`,
	} {
		rest := strings.NewReader(strings.Repeat(filler, 4*maxPiece/len(filler)))
		_, err := Read(io.MultiReader(strings.NewReader(start), rest))
		require.ErrorContains(t, err, "line ", start)
		require.Greater(t, rest.Len(), maxPiece, start)
	}
}
