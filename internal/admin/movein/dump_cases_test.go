package movein

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
)

// A dumpCase is one entry of a file in testdata/imports. It has a title after ===, then lines of
// "key: value", then --- and the script. The keys are:
//
//	flags    of the command
//	here     a sequence that exists before the import
//	next     each imported sequence's next number
//	note     part of a note; there is no note that is not listed, but on round trips
//	refused  part of the error
//
// The values of mariadb.txt are checked against a server by integration_test/admin. Those of postgres.txt
// agree with PostgreSQL 15. The others are model-labelled, from each system's manual.
type dumpCase struct {
	title, script string
	fields        map[string][]string
}

func dumpCases(t testing.TB) (cases []dumpCase) {
	t.Helper()
	paths, err := filepath.Glob("testdata/imports/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, entry := range strings.Split(string(text), "\n=== ")[1:] {
			head, script, _ := strings.Cut(entry, "\n---\n")
			lines := strings.Split(head, "\n")
			c := dumpCase{filepath.Base(path) + "/" + lines[0], script, map[string][]string{}}
			for _, line := range lines[1:] {
				key, value, _ := strings.Cut(line, ": ")
				c.fields[key] = append(c.fields[key], value)
			}
			cases = append(cases, c)
		}
	}
	return cases
}

func (c dumpCase) plan(script string) (ImportReport, error) {
	options := fallbackOff
	options.KeepSchema, options.KeepGoing = slices.Contains(c.fields["flags"], "--keep-schema"), slices.Contains(c.fields["flags"], "--keep-going")
	var existing []sequence.Record
	for _, name := range c.fields["here"] {
		existing = append(existing, sequence.Record{Row: sequence.NewRow(name)})
	}
	return plan(script, options, existing...)
}

func nextNumbers(report ImportReport) string {
	entries := make([]string, len(report.Sequences))
	for i, entry := range report.Sequences {
		entries[i] = entry.Name + "=none"
		if taken, _ := entry.Take(1); taken.Count > 0 {
			entries[i] = fmt.Sprint(entry.Name, "=", taken.First)
		}
	}
	return strings.Join(entries, " ")
}

func TestWhateverMovesACounterIsAppliedOrReported(t *testing.T) {
	for _, c := range dumpCases(t) {
		t.Run(c.title, func(t *testing.T) {
			c.check(t, c.script)
			c.check(t, "\ufeff"+strings.ReplaceAll(c.script, "\n", "\r\n"))
			c.check(t, betweenKeywords.ReplaceAllString(c.script, "$1\u00a0$2"))
		})
	}
}

// betweenKeywords finds spaces that a web page may have made unbreakable.
var betweenKeywords = regexp.MustCompile(`\b(ALTER|CREATE|NEXT|VALUE|FOR|FROM|ON|INSERT|IF) ([A-Z]|[a-z]+\b)`)

func (c dumpCase) check(t *testing.T, script string) {
	t.Helper()
	report, err := c.plan(script)
	if refusals := c.fields["refused"]; refusals != nil {
		for _, want := range refusals {
			require.ErrorContains(t, err, want)
		}
		return
	}
	require.NoError(t, err)
	require.Equal(t, c.fields["next"], []string{nextNumbers(report)}, report.Notes)
	unexpected := slices.DeleteFunc(slices.Clone(report.Notes), func(note string) bool { return strings.Contains(note, "round trip") })
	for _, want := range c.fields["note"] {
		require.Contains(t, strings.Join(report.Notes, "\n"), want)
		unexpected = slices.DeleteFunc(unexpected, func(note string) bool { return strings.Contains(note, want) })
	}
	require.Empty(t, unexpected)
}

// FuzzImport checks that any file gives an error or sequences that the table would accept.
func FuzzImport(f *testing.F) {
	for _, c := range dumpCases(f) {
		f.Add(c.script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		report, err := plan(script, ImportOptions{Fallback: sequence.FallbackNone, KeepGoing: true})
		if err != nil {
			return
		}
		for _, entry := range report.Sequences {
			require.NoError(t, entry.Validate())
		}
	})
}
