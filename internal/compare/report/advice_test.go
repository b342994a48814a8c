package report

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

var (
	bracketedRange = regexp.MustCompile(` \([^()]* to [^()]*\)`)
	svgText        = regexp.MustCompile(`>([^<]+)</text>`)
	// A figure is a number with its unit and its range.
	quotedFigure = regexp.MustCompile(`\d+(,\d{3})*(\.\d+)?([MG%]| (µs|ms|s|min|h|days)\b)?( \(\d[^()]* to [^()]*\))?`)
)

// reasons returns each scheme's reasons without their ranges, each after the name of its chart.
func reasons(r *compare.Result) map[string]string {
	all := map[string]string{}
	for _, p := range compose(r).Advice.Picks {
		all[p.Scheme] = ""
		for _, why := range p.Reasons {
			all[p.Scheme] += why.Chart.Name + ": " + bracketedRange.ReplaceAllString(why.Text, "") + " "
		}
	}
	return all
}

func TestEachReasonQuotesItsOwnContender(t *testing.T) {
	got := reasons(madeUpResult())
	want := map[string]string{
		"AUTO_INCREMENT": `insert-cost: .* 11 statements and 12 commits.* index-size: .* 10 bytes`,
		"Segments, about 83,000 at a time": `load-by-step: .* 151 statements at step 83,000, against 11 .* shard-collisions: .* 20% .* against 10% .* ` +
			`index-size: .* 3.00 times .* insert-cost: .* 41 statements and 42 commits .* inserts: .* 40 rows .* against 10 with AUTO_INCREMENT: too noisy to tell. ` +
			`outage-fallback: .* 0 calls failed. outage-no-fallback: .* 80 calls failed`,
		"Snowflake (--kind snowflake)": `order-share: 10% of rows .* against 30% with segments at step 83,000. order-delay: .* 11 s, against 31 s: segments fall further behind. ` +
			`index-size: .* 4.00 times .* inserts: .* 50 rows .*: level`,
		"UUIDv7, as BINARY(16)": `small-pool-reads: .* 61 pages .* 51 with UUIDv4 .* small-pool-inserts: .* 60 rows .* index-size: .* 7.00 times`,
		"UUIDv4, as BINARY(16)": `small-pool-reads: .* 51 pages .* 61 with UUIDv7 and 11 with .* small-pool-inserts: .* 50 rows .* index-size: .* 6.00 times .* 5.00 times`,
		"An ORDER sequence":     `^rate: It made 60 IDs a second with 8 callers, and you need 10,000: ruled out .* insert-cost: .* 61 statements .* inserts: .* 60 rows .*: faster`,
		"A series":              `inserts: .* 70 rows .*: slower`,
		"A gapless counter":     `inserts: .* 80 rows`,
	}
	assert.Len(t, got, len(want))
	for scheme, pattern := range want {
		assert.Regexp(t, pattern, got[scheme])
	}
}

func TestEveryFigureInACardIsInTheChartThatItLinksTo(t *testing.T) {
	for _, rate := range []int64{2, 100, 10_000, 2_000_000, compare.MaxRate} {
		for _, processes := range []int{1, 2, 500} {
			for _, outage := range []time.Duration{5 * time.Second, 4 * time.Hour} {
				o := compare.Defaults(false)
				o.Rate, o.Processes, o.Outage = rate, processes, outage
				t.Run(fmt.Sprint(rate, processes, outage), func(t *testing.T) {
					t.Parallel()
					checkClaims(t, madeUpFor(o))
				})
			}
		}
	}
}

func checkClaims(t *testing.T, r *compare.Result) {
	a := compose(r).Advice
	var claims []reason
	for _, p := range a.Picks {
		claims = append(claims, p.Reasons...)
	}
	for _, c := range a.Costs {
		if c.Chart.Name != "" {
			claims = append(claims, reason{c.Value, c.Chart})
		}
	}
	require.Greater(t, len(claims), 30)
	drawn := map[string][]string{}
	for _, claim := range claims {
		name := claim.Chart.Name
		if drawn[name] == nil {
			svg, err := claim.Chart.svg(wide)
			require.NoError(t, err)
			var texts []string
			for _, text := range svgText.FindAllSubmatch(svg, -1) {
				texts = append(texts, html.UnescapeString(string(text[1])))
			}
			drawn[name] = quotedFigure.FindAllString(strings.Join(texts, " "), -1)
		}
		assert.Subset(t, drawn[name], quotedFigure.FindAllString(claim.Text, -1), "%s: %s", name, claim.Text)
		if _, step, ok := strings.Cut(claim.Text, "at step "); ok && !strings.Contains(step, "the largest that is timed") {
			assert.Equal(t, whole(r.Advice.SegmentSize), quotedFigure.FindString(step), claim.Text)
		}
	}
}

func TestTheCaseForSnowflakeFollowsFromTheFigures(t *testing.T) {
	for says, behind := range map[string]compare.Figure{
		"so they keep order as well":   {},
		"no gain over segments":        figure(12),
		"segments fall further behind": figure(120),
	} {
		r := madeUpResult()
		r.Order.Row(r.Options.AdvisedSegments()).Figures[compare.SecondsBehind] = behind
		assert.Contains(t, reasons(r)["Snowflake (--kind snowflake)"], says)
	}
}

func TestASchemeThatIsRuledOutSaysSoEverywhere(t *testing.T) {
	r := madeUpResult()
	r.Inserts.Row(contender.Gapless).Figures[compare.RowsPerSecond] = figure(20_000)
	r.Advise()
	read := written(t, r)
	for text, mark := range map[string]string{
		prose(t, r): "%s. RULED OUT", read(Page): "%s <strong>Ruled out", read("report.md"): "**%s**. **Ruled out",
	} {
		assert.Contains(t, text, fmt.Sprintf(mark, "An ORDER sequence"))
		assert.NotContains(t, text, fmt.Sprintf(mark, "A gapless counter"))
	}
}

func TestASkippedSmallPoolIsNamedWhereUUIDsAreCompared(t *testing.T) {
	const says = "The deciding measurement was skipped"
	r := madeUpResult()
	assert.NotContains(t, prose(t, r), says)
	r.SmallPool, r.SmallPoolServer = nil, nil
	read := written(t, r)
	for _, text := range []string{prose(t, r), read(Page), read("report.md")} {
		assert.Equal(t, 2, strings.Count(text, says))
	}
	assert.Contains(t, captions(r)["index-size"], "that measurement was skipped")
}

func TestAdviceGivesNoReasonThatWasNotMeasured(t *testing.T) {
	r := madeUpResult()
	only := &compare.Result{Options: r.Options, Method: r.Method, Latency: r.Latency}
	only.Advise()
	picks := compose(only).Advice.Picks
	assert.Len(t, picks, len(reasons(r)))
	for _, p := range picks {
		assert.Empty(t, p.Reasons, p.Scheme)
		assert.Equal(t, p.Scheme == "AUTO_INCREMENT", p.Skipped == "", p.Scheme)
	}
	read := written(t, only)
	assert.NotRegexp(t, `#chart-(price|load|rate|")`, read(Page))
	assert.NotRegexp(t, `compare-(price|load|rate|\.)`, read("report.md"))
}
