package store

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
)

func TestTheFenceLeavesAnInvalidRowAlone(t *testing.T) {
	row := sequence.NewRow("s")
	row.IncrementBy = 0
	require.Equal(t, row, Fence{}.MoveRow(row, 0))
}

func TestOnlyTheSameBootOfTheSameServerIsSparedAFence(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*Server)
		fence bool
	}{
		"the mark of the boot has rolled over": {func(*Server) {}, false},
		"it now flushes each commit":           {func(s *Server) { s.Answering = "a" }, false},
		"it has restarted":                     {func(s *Server) { s.AnsweringBoot = "a/200" }, true},
		"it has handed over":                   {func(s *Server) { s.LastWritten = "b" }, true},
		"a fence has left the record alone":    {func(s *Server) { s.Fences++ }, true},
		"a dump was restored":                  {func(s *Server) { s.Restored = true }, true},
		"a row is out of step":                 {func(s *Server) { s.OutOfStep = true }, true},
		"the fence is off":                     {func(s *Server) { s.FenceEnabled, s.Restored, s.OutOfStep = false, true, true }, false},
		"no boot is known":                     {func(s *Server) { s.Boot, s.AnsweringBoot = "", "" }, true},
	} {
		server := Server{FenceEnabled: true, LastWritten: "a/100", Answering: "a/101", Boot: "a/100", AnsweringBoot: "a/100", Fences: 3, BootFences: 3}
		c.edit(&server)
		applies, err := Fence{}.Applies(server, nil)
		require.NoError(t, err)
		require.Equal(t, c.fence, applies, name)
	}
}

func TestNamingSequencesSparesTheOthersOnlyIfNothingWasLost(t *testing.T) {
	fence, named, other := Fence{Manual: true, Skip: 5, Only: map[string]bool{"a": true}}, sequence.NewRow("A"), sequence.NewRow("b")
	same, promoted := fence.On(Server{FenceEnabled: true}), fence.On(Server{FenceEnabled: true, Answering: "replica"})
	require.Equal(t, [2]int64{5, 0}, [2]int64{same.Gap(named), same.Gap(other)})
	require.Equal(t, [2]int64{5, other.Gap()}, [2]int64{promoted.Gap(named), promoted.Gap(other)})
}

func TestAFenceMovesACycleOnByAHundredthOfALap(t *testing.T) {
	for name, c := range map[string]struct {
		from, increment, skip, nearest, farthest int64
	}{
		"at the start":       {1, 1, 0, 10_001, 20_001},
		"near the end":       {995_001, 1, 0, 5001, 15_001},
		"about to wrap":      {1_000_001, 1, 0, 10_001, 20_001},
		"descending by ten":  {5000, -10, 0, 995_000, 985_000},
		"by a skip of a lap": {1, 1, 1_000_000, 500_001, 500_001},
	} {
		row := sequence.NewRow("s")
		row.MaxID, row.IncrementBy, row.MinValue, row.MaxValue, row.Cycle = c.from, c.increment, sequence.Int(1), sequence.Int(1_000_000), true
		nearest, farthest := Fence{Skip: c.skip}.MoveRow(row, 0), Fence{Skip: c.skip}.MoveRow(row, 1)
		require.Equal(t, [2]int64{c.nearest, c.farthest}, [2]int64{nearest.MaxID, farthest.MaxID}, name)
		require.NoError(t, farthest.Validate(), name)
		require.Equal(t, c.from != 1, farthest.Generation != row.Generation, "%s: only a wrap changes the generation", name)
	}
}
