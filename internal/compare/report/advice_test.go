package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/idalloc/idalloc/internal/compare"
)

// reasons returns each scheme's reasons, each after the name of its chart.
func reasons(r *compare.Result) map[string]string {
	all := map[string]string{}
	for _, p := range compose(r).Advice.Picks {
		all[p.Scheme] = ""
		for _, why := range p.Reasons {
			all[p.Scheme] += why.Chart.Name + ": " + why.Text + " "
		}
	}
	return all
}

func TestEachReasonQuotesTheChartThatItLinksTo(t *testing.T) {
	got := reasons(madeUpResult())
	want := map[string]string{
		"AUTO_INCREMENT": `inserts: It took 10 ±20% .* index-size: .* 10 bytes`,
		"Segments": `shard-collisions: .* 20% .* against 10% .* load-by-step: .* 61 at step 1,000, against 11 .* ` +
			`inserts: .* 40 ±20% .* index-size: .* 3.00 times .* outage-fallback: .* 0 calls failed with the fallback and 80 without`,
		"Snowflake (--kind snowflake)": `price: .* 21% of rows .* inserts: .* 50 ±20% .* index-size: .* 4.00 times`,
		"UUIDv7, as BINARY(16)":        `index-size: .* 7.00 times .* small-pool-inserts: .* 60 ±20%`,
		"UUIDv4, as BINARY(16)":        `index-size: .* 6.00 times .* 5.00 times .* small-pool-inserts: .* 50 ±20% .* small-pool-reads: .* 51 pages .* against 11`,
		"An ORDER sequence":            `inserts: .* 60 ±20% rows a second, 600% of AUTO_INCREMENT's`,
		"A series":                     `inserts: .* 70 ±20%`,
		"A gapless counter":            `inserts: .* 80 ±20%`,
	}
	assert.Len(t, got, len(want))
	for scheme, pattern := range want {
		assert.Regexp(t, pattern, got[scheme])
	}
}

func TestAdviceGivesNoReasonThatWasNotMeasured(t *testing.T) {
	r := madeUpResult()
	all := len(reasons(r))
	only := &compare.Result{Options: r.Options, Method: r.Method, Advice: r.Advice, Latency: r.Latency}
	assert.Len(t, reasons(only), all)
	for scheme, why := range reasons(only) {
		assert.Empty(t, why, scheme)
	}
	read := written(t, only)
	assert.NotRegexp(t, `#chart-(price|load|")`, read(Page))
	assert.NotRegexp(t, `compare-(price|load|\.)`, read("report.md"))
}

func TestCloseSpeedsAreCalledATie(t *testing.T) {
	r := madeUpResult()
	r.Inserts = r.Inserts[:4]
	for i, speed := range []float64{1000, 500, 2000, 1200} {
		r.Inserts[i].Figures[compare.RowsPerSecond] = figure(speed)
	}
	assert.Equal(t, "AUTO_INCREMENT took 1,000 ±20% rows a second. Faster: Sequence, NOCACHE. A tie: Segments, step 1,000. Slower: Ticket table.", captions(r)["inserts"])
	assert.Contains(t, reasons(r)["Segments"], "1,200 ±20% rows a second, a tie with AUTO_INCREMENT.")
}

func TestAnyAdvisedCoverIsOnAChart(t *testing.T) {
	for _, cover := range []int64{12, 667, 100_000} {
		r := madeUpResult()
		r.Advice, r.Options.Outage = r.CostOf(cover), 0
		assert.Contains(t, written(t, r)("img/compare-advised-step.svg"), ">["+span(float64(cover))+"]<")
	}
}
