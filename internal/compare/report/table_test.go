package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/idalloc/idalloc/internal/compare"
)

func TestCells(t *testing.T) {
	repeats, cases := column{format: number}, column{format: number, asRange: true}
	assert.Equal(t, cell{"110", "75 to 125"}, repeats.cell(compare.Figure{Median: 110, Min: 75, Max: 125}))
	assert.Equal(t, cell{"1,000", ""}, repeats.cell(compare.Figure{Median: 1000, Min: 999, Max: 1001}))
	assert.Equal(t, cell{"0", "0 to 40"}, repeats.cell(compare.Figure{Max: 40}))
	assert.Equal(t, "307 (139 to 330)", ranged(compare.Figure{Median: 307, Min: 139, Max: 330}, number))
	assert.Equal(t, cell{"0", ""}, repeats.cell(compare.Figure{}))
	assert.Equal(t, cell{"n/a", ""}, repeats.cell(compare.Figure{Missing: "why"}))
	assert.Equal(t, cell{"75 to 125", ""}, cases.cell(compare.Figure{Median: 110, Min: 75, Max: 125}))
}

func TestNumbersAtTheEdgesOfTheirUnits(t *testing.T) {
	for value, want := range map[float64]string{
		0: "0", 0.0004: "<0.001", 0.00123: "0.00123", 99.96: "100", 999_999: "999,999", 999_999.6: "1M", 999.4e6: "999M", 999.6e6: "1G",
		1.5e12: "1,500G",
	} {
		assert.Equal(t, want, number(value))
	}
	for seconds, want := range map[float64]string{0: "0 s", 4e-7: "0.4 µs", 0.25: "250 ms", 119: "119 s", 600: "10 min", 7200: "2 h", 259_200: "3 days"} {
		assert.Equal(t, want, span(seconds))
	}
}
