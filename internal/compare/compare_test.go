package compare

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

func TestARowHidesNoBadRepeat(t *testing.T) {
	repeat := func(speed float64, commits scratch.Reading, duplicates, others int64) sample {
		return sample{map[Metric]scratch.Reading{IDsPerSecond: measured(speed), Commits: commits}, ledger.Tally{IDs: 10, Duplicates: duplicates}, others}
	}
	b := &bench{result: new(Result)}
	row := b.row(trial{contender: contender.Ticket}, []sample{
		repeat(90, measured(1), 0, 0), repeat(10, scratch.Reading{Missing: "no right"}, 2, 0), repeat(20, measured(1), 0, 7),
	})
	figures, err := json.Marshal(row.Figures)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"ids_per_second": {"median": 20, "min": 10, "max": 90},
		"commits_per_1000": {"missing": "no right"},
		"duplicates": {"median": 2, "min": 2, "max": 2}
	}`, string(figures))
	assert.EqualValues(t, 7, row.OtherStatements)
	assert.Equal(t, ledger.Tally{IDs: 30, Duplicates: 2}, b.result.Checked)
}

func TestTheMedianOfTwoLiesBetweenThem(t *testing.T) {
	assert.Equal(t, Figure{Median: 3, Min: 2, Max: 4}, summarize([]scratch.Reading{measured(4), measured(2)}))
}

func TestTimingsAreRankedOnlyWithRoomBetweenThem(t *testing.T) {
	m, base := Method{TieMargin: 0.2}, Figure{Min: 80, Median: 90, Max: 100}
	for other, tie := range map[Figure]bool{
		base:                              true,
		{Min: 95, Median: 500, Max: 600}:  true, // one slow repeat is enough
		{Min: 119, Median: 130, Max: 140}: true,
		{Min: 121, Median: 130, Max: 140}: false,
	} {
		assert.Equal(t, tie, m.Ties(base, other), other)
		assert.Equal(t, tie, m.Ties(other, base), other)
	}
}
