package report

import (
	"strings"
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
		"load-by-step":       `11 statements with a ticket table, 21 with Leaf's .* 61 with segments .* 81 with snowflake`,
		"speed-by-step":      `10 ±20% with a ticket table; with segments, 60 ±20% at step 1,000 and 70 ±20% at step 100,000`,
		"speed-by-processes": `from 10 ±20% to 20 ±20% with segments .* from 30 ±20% to 40 ±20% \(a tie\) with Leaf's .* from 50 ±20% to 60 ±20% \(a tie\) with a ticket`,
		"latency":            `21 µs ±20% with one buffer and 31 µs ±20% with two \(a tie\)`,
		"inserts":            `AUTO_INCREMENT took 10 ±20% rows a second. Faster: Ticket table; Sequence, NOCACHE;`,
		"small-pool-inserts": `AUTO_INCREMENT took 10 ±20% rows a second. Faster: Snowflake;.* A tie: Segments`,
		"small-pool-reads":   `11 pages with AUTO_INCREMENT, 21 with segments, 31 with snowflake and 61 with UUIDv7.* 51 as binary and 41 as text`,
		"shard-collisions":   `10% of rows .* over 16 shards, and 13% over 1,024.* other scheme was 53%`,
		"shard-balance":      `21.0 times the mean with segments, 31.0 with snowflake, 41.0 with a sequence from 0 and 51.0 with vesta.* was 52.0`,
		"index-size":         `5.00 times .* as text, 6.00 with UUIDv4 as binary, 7.00 with UUIDv7 and 4.00 with snowflake; .* 2.00 at step 10 and 3.00 at step 1,000`,
		"price":              `lost 20 IDs and 21% of rows .* up to 22 IDs.* 23 s of outage`,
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
		"says nothing of your MySQL":                     func(r *compare.Result) { r.Server.Engine = scratch.SQLite },
		"does not flush each commit":                     func(r *compare.Result) { r.Server.Durable = false },
		"simulate 8 processes. The advice is for all 50": func(r *compare.Result) { r.Options.Processes = 50 },
		"can be dropped: idscratch_a":                    func(r *compare.Result) { r.Server.Leftovers = []string{"idscratch_a"} },
		"can be dropped: idscratch_b":                    func(r *compare.Result) { r.SmallPoolServer.Leftovers = []string{"idscratch_b"} },
		"too short to tell close timings apart":          func(r *compare.Result) { r.Options.Quick = true },
		"Not all tables fit in memory":                   func(r *compare.Result) { r.Server.BufferPoolBytes = 1 << 20 },
		"Other clients ran at least 9 statements":        func(r *compare.Result) { r.Inserts[1].OtherStatements = 9 },
		"Ticket table * 1":                               func(r *compare.Result) { r.Inserts[1].OtherStatements = 9 },
		"DUPLICATES: Segments, step 100 repeated 3 IDs":  func(r *compare.Result) { r.Price[0].Figures[compare.Duplicates] = figure(3) },
		"numbers were not back":                          func(r *compare.Result) { r.Rehearsals[0].RecoverySeconds = nil },
		"Failover: at this max_step":                     func(r *compare.Result) { r.Advice.Step = 1e11 },
		"Raise failover_gap":                             func(r *compare.Result) { r.Advice.MostLostPerRestart, r.Options.Processes = 19e6, 10_000 },
		"less than you asked for":                        func(r *compare.Result) { r.Options.Outage = time.Hour },
		"statements is missing: no counter":              func(r *compare.Result) { r.Advice.StatementsPerSecond.Missing = "no counter" },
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

func TestAWideTableGivesUpSpreadsToFitTheTerminal(t *testing.T) {
	r := madeUpResult()
	r.Shards, r.Inserts = nil, nil
	assert.NotContains(t, terminal(t, r), "do not fit here")
	for metric := range r.Pressure[0].Figures {
		r.Pressure[0].Figures[metric] = figure(123_456)
	}
	out := terminal(t, r)
	assert.LessOrEqual(t, text.LongestLineLen(out), proseWidth)
	assert.Equal(t, 1, strings.Count(out[:strings.Index(out, "»")], "123,456 ±20%"))
	assert.Contains(t, out, "do not fit here")
}
