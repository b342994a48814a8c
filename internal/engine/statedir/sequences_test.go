package statedir

import (
	"fmt"
	"log/slog"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
)

const installation = 7

func openSequences(t *testing.T, path string) *Sequences {
	dir, err := Open(path, "db")
	require.NoError(t, err)
	t.Cleanup(func() { _ = dir.Close() })
	return dir.LoadSequences(slog.New(slog.DiscardHandler))
}

// reopenAfterKill frees the slot and writes nothing.
func reopenAfterKill(t *testing.T, s *Sequences, path string) *Sequences {
	require.NoError(t, s.dir.Close())
	return openSequences(t, path)
}

func knows(s *Sequences, name string) bool {
	_, known := s.Row(installation, name)
	return known
}

func stat(t *testing.T, path string) os.FileInfo {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info
}

func TestANewNameCostsALineHoweverLongTheListIs(t *testing.T) {
	path := t.TempDir()
	s := openSequences(t, path)
	var tenants []sequence.Row
	for i := range 20_000 {
		tenants = append(tenants, sequence.NewRow(fmt.Sprint("tenant/", i)))
	}
	s.Remember(installation, tenants...)
	list := stat(t, s.dir.stem+".sequences.json")

	s.Remember(installation, tenants...)
	for i := range 27 {
		s.Remember(installation, sequence.NewRow(fmt.Sprint("new/", i)))
	}
	s.Forget("TENANT/5")
	require.True(t, os.SameFile(list, stat(t, s.dir.stem+".sequences.json")), "the list was written again")
	require.Less(t, stat(t, s.journalPath()).Size(), int64(28*128))

	s = reopenAfterKill(t, s, path)
	require.Equal(t, []bool{true, true, false}, []bool{knows(s, "New/26"), knows(s, "tenant/6"), knows(s, "tenant/5")})
}

func TestTheListIsWrittenLessOftenAsItGrows(t *testing.T) {
	s, writes, journal := openSequences(t, t.TempDir()), 0, int64(0)
	for i := range 5000 {
		if s.Remember(installation, sequence.NewRow(fmt.Sprint(i))); s.journal != journal {
			writes, journal = writes+1, s.journal
		}
	}
	require.InDelta(t, 8, writes, 2)
}

func TestFallbackAndKindSurviveInTheJournalAndInTheList(t *testing.T) {
	path, row := t.TempDir(), sequence.NewRow("s")
	s := openSequences(t, path)
	s.Remember(installation, row)
	row.Fallback, row.Kind = sequence.FallbackSnowflake53, sequence.KindSnowflake
	s.Remember(installation, row)
	for range 2 {
		s = reopenAfterKill(t, s, path)
		saved, _ := s.Row(0, "s")
		saved.Generation = row.Generation
		require.Equal(t, row, saved)
		require.NoError(t, s.Close())
		require.NoFileExists(t, s.journalPath())
	}
}

func TestATornLineEndsTheJournalAndLosesNothingLater(t *testing.T) {
	path := t.TempDir()
	s := openSequences(t, path)
	for _, name := range []string{"a", "b", "c"} {
		s.Remember(installation, sequence.NewRow(name))
	}
	require.NoError(t, os.Truncate(s.journalPath(), stat(t, s.journalPath()).Size()-1))
	s = reopenAfterKill(t, s, path)
	s.Remember(installation, sequence.NewRow("d"))
	s = reopenAfterKill(t, s, path)
	require.Equal(t, []bool{true, false, true}, []bool{knows(s, "b"), knows(s, "c"), knows(s, "d")})
}

func TestAJournalIsNotAppliedToAListThatWasWrittenSince(t *testing.T) {
	path, row := t.TempDir(), sequence.NewRow("s")
	s := openSequences(t, path)
	s.Remember(installation, sequence.NewRow("first"))
	s.Remember(installation, row)
	require.NoError(t, save(s.dir.stem+".sequences.json", s.dir.owner,
		sequenceList{Installation: installation, Fallbacks: map[string]sequence.Fallback{"s": sequence.FallbackNone}}))
	saved, _ := reopenAfterKill(t, s, path).Row(installation, "s")
	require.Equal(t, sequence.FallbackNone, saved.Fallback)
}
