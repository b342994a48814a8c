package report

import (
	"testing"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/stretchr/testify/assert"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

func captions(r *compare.Result) map[string]string {
	all := map[string]string{}
	for _, s := range compose(r).Sections {
		for _, c := range s.Charts {
			all[c.Name] = c.Caption
		}
	}
	return all
}

func TestEachCaptionQuotesTheFiguresThatItNames(t *testing.T) {
	got := captions(madeUpResult())
	want := map[string]string{
		"load-by-step":       `11 .* with a ticket table and 61 .* with snowflake.* At step 1,000 it counted 21 .* with Leaf's .* 131 .* advised step, 83,000, it counted 151 `,
		"speed-by-step":      `10 \(8 to 12\) IDs a second with a ticket table, and 150 \(120 to 180\) with segments at the advised step, 83,000`,
		"speed-by-processes": `^Segments, step 100: 20 \(16 to 24\) IDs a second with 2 processes, against 10 \(8 to 12\) with one: faster. Leaf's .* 40 .* against 30 .* Ticket table: 60 .* against 50 `,
		"latency":            `21 µs \(16.8 µs to 25.2 µs\) with one buffer, against 31 µs .* with two: slower. A verdict needs 5 rounds`,
		"insert-cost":        `11 .* with AUTO_INCREMENT, 41 .* with segments at step 83,000, 21 .* with a ticket table and 61 .* with ORDER`,
		"inserts": `^AUTO_INCREMENT took 10 \(8 to 12\) rows a second. Over 7 rounds, .* by 12% \(3% to 41%\), so ranges must lie 12% apart to be ranked. .* control too. ` +
			`Faster: Ticket table; ORDER. Slower: Sequence, NOCACHE; Series. Level: Snowflake. Too noisy to tell: Segments, step 83,000; Gapless, one scope.$`,
		"small-pool-inserts": `AUTO_INCREMENT took 10 .* Faster: Segments, step 83,000; UUIDv7`,
		"small-pool-reads":   `11 .* pages with AUTO_INCREMENT, 21 .* with segments .* 31 .* with snowflake and 61 .* with UUIDv7.* 51 .* as binary and 41 .* as text`,
		"shard-collisions":   `10% .* of rows .* over 16 shards, and 13% .* over 1,024.* other scheme was 75.6%`,
		"shard-balance":      `21.0 .* times the mean with segments at step 83,000, 31.0 .* with snowflake, 41.0 .* with a sequence from 0 and 51.0 .* with vesta.* UUIDv4 61.0 .* was 74.4`,
		"shard-balance-1024": `id % 1,024 .* 24.0 .* times the mean with segments`,
		"index-size":         `5.00 \(3.33 to 7.50\) times .* as text, 6.00 .* with UUIDv4 as binary, 7.00 .* with UUIDv7 and 4.00 .* with snowflake; .* 2.00 .* at step 10 and 3.00 .* at step 83,000.$`,
		"price":              `advised step, 83,000, .* lost 48 to 72 IDs and 61% .* of rows .* up to 62 .* IDs.* 50.4 s to 75.6 s of outage`,
		"order-share":        `30% .* with segments at step 83,000, 10% .* with snowflake and 20% .* with UUIDv7`,
		"order-delay":        `31 s .* with segments at step 83,000, 11 s .* with snowflake and 21 s .* with UUIDv7`,
		"outage-fallback":    `70 calls got a snowflake ID and 0 failed.* held for 2.5 s.* back 250 ms after`,
		"outage-no-fallback": `0 calls got a snowflake ID and 80 failed`,
	}
	assert.Len(t, got, len(want))
	for name, pattern := range want {
		assert.Regexp(t, pattern, got[name])
	}
}

func TestAMissingFigureIsExplainedAndNeverDrawn(t *testing.T) {
	r := madeUpResult()
	lose(r.Pressure, compare.Statements, "no counter")
	lose(r.Pressure, compare.Commits, "no counter")
	lose(r.Indexes, compare.PrimaryBytes, "no right")
	assert.Contains(t, prose(t, r), "n/a (Statements per 1000; Commits per 1000): no counter.")
	assert.NotContains(t, captions(r), "load-by-step")
	assert.Contains(t, captions(r)["index-size"], "The table's space")

	r.Options.Rows = 5_000
	assert.NotContains(t, captions(r), "index-size")
	assert.Contains(t, prose(t, r), "too coarse")
}

func TestTheReportSaysWhatCouldMislead(t *testing.T) {
	usual := prose(t, madeUpResult())
	for says, change := range map[string]func(*compare.Result){
		"says nothing of your MySQL":                             func(r *compare.Result) { r.Server.Engine = scratch.SQLite },
		"does not flush each commit":                             func(r *compare.Result) { r.Server.Durable = false },
		"simulate 8 processes. The advice is for all 50":         func(r *compare.Result) { r.Options.Processes = 50 },
		"can be dropped: idscratch_a":                            func(r *compare.Result) { r.Server.Leftovers = []string{"idscratch_a"} },
		"can be dropped: idscratch_b":                            func(r *compare.Result) { r.SmallPoolServer.Leftovers = []string{"idscratch_b"} },
		"runs are few and short":                                 func(r *compare.Result) { r.Options.Quick = true },
		"Not all tables fit in memory":                           func(r *compare.Result) { r.Server.BufferPoolBytes = 1 << 20 },
		"Other clients ran at least 9 statements":                func(r *compare.Result) { r.Inserts[1].OtherStatements = 9 },
		"these counts read too high":                             func(r *compare.Result) { r.Inserts[0].OtherStatements = 9 },
		"no reasons from them: latency, inserts, shards, outage": func(r *compare.Result) { r.Options.Only = []string{"price", "pressure"} },
		"Ticket table * 1":                                       func(r *compare.Result) { r.Inserts[1].OtherStatements = 9 },
		"DUPLICATES: Segments, step 100 repeated 3 IDs":          func(r *compare.Result) { r.Price[2].Figures[compare.Duplicates] = figure(3) },
		"numbers were not back":                                  func(r *compare.Result) { r.Rehearsals[0].RecoverySeconds = nil },
		"Failover: at this max_step":                             func(r *compare.Result) { r.Advice.Step = 1e11 },
		"Raise failover_gap":                                     func(r *compare.Result) { r.Advice.MostLostPerRestart, r.Options.Processes = 19e6, 10_000 },
		"less than you asked for":                                func(r *compare.Result) { r.Advice.CoverSeconds = 60 },
		"statements is missing: no counter":                      func(r *compare.Result) { r.Advice.StatementsPerSecond.Missing = "no counter" },
		"idalloc compare --only price --rate 5 --rtt 2ms": func(r *compare.Result) {
			r.Options.Only, r.Options.Rate, r.Options.RTT = []string{"price"}, 5, 2*time.Millisecond
		},
	} {
		r := madeUpResult()
		change(r)
		assert.Contains(t, prose(t, r), says)
		assert.NotContains(t, usual, says)
	}
}

func TestAWideTableKeepsItsFirstRangesAndMarksTheRest(t *testing.T) {
	r := madeUpResult()
	r = &compare.Result{Options: r.Options, Method: r.Method, Advice: r.Advice, Pressure: r.Pressure}
	for metric := range r.Pressure[0].Figures {
		r.Pressure[0].Figures[metric] = figure(123_456)
	}
	assert.LessOrEqual(t, text.LongestLineLen(terminal(t, r)), proseWidth)
	out := prose(t, r)
	assert.Contains(t, out, "Ticket table 1 123,456 (98,765 to 148,147) 123,456 (98,765 to 148,147)")
	assert.Contains(t, out, "~123,456 ~123,456")
	assert.NotRegexp(t, ` 123,456 [^(]`, out)
	assert.Contains(t, out, "does not fit here")
}
