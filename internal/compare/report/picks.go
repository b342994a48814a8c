package report

import (
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// pick is the scheme for one situation.
type pick struct {
	When, Scheme string
	// Mind is what the scheme cannot do, whatever was measured.
	Mind string
	// RuledOut is whether the scheme cannot reach the workload's rate.
	RuledOut bool
	// Skipped names the deciding measurement, if the run lacks it.
	Skipped string
	Reasons []reason
}

// reason is a measured sentence, and a chart that shows every figure in it.
type reason struct {
	Text  string
	Chart chart
}

// evidence makes reasons from the experiments that ran.
type evidence struct {
	*compare.Result
	charts map[string]chart
}

// from returns a reason, or none if its chart or one of its figures is missing.
func (e evidence) from(chartName string, rows compare.Rows, write func(*lookup) string) []reason {
	c, drawn := e.charts[chartName]
	if !drawn {
		return nil
	}
	facts := &lookup{rows: rows}
	if text := write(facts); !facts.incomplete {
		return []reason{{text + facts.caveat(), c}}
	}
	return nil
}

// skipped returns what a card says if the chart of its deciding measurement is missing.
func (e evidence) skipped(chartName, what, remedy string) string {
	if _, drawn := e.charts[chartName]; drawn {
		return ""
	}
	return skipped(what, remedy)
}

func skipped(what, remedy string) string {
	return "The deciding measurement was skipped: " + what + ". " + remedy + "."
}

func (e evidence) skippedSmallPool() string {
	return e.skipped("small-pool-reads", "disk reads in a table that has outgrown the buffer pool",
		"Sizes and speeds in memory do not rank UUIDv4 against UUIDv7. Give --small-pool-dsn")
}

// inserts gives the server's counts, which do not vary, and then the timing with its verdict.
func (e evidence) inserts(c contender.Contender) []reason {
	return slices.Concat(
		e.from("insert-cost", e.Inserts, func(f *lookup) string {
			return fmt.Sprintf("1,000 rows took %s statements and %s commits%s, against %s and %s with AUTO_INCREMENT.",
				f.text(c, compare.Statements), f.text(c, compare.Commits), atStep(c),
				f.text(contender.AutoIncrement, compare.Statements), f.text(contender.AutoIncrement, compare.Commits))
		}),
		e.speed("inserts", e.Inserts, "Inserts", c))
}

func (e evidence) speed(chartName string, rows compare.Rows, lead string, c contender.Contender) []reason {
	return e.from(chartName, rows, func(f *lookup) string {
		return fmt.Sprintf("%s ran at %s rows a second%s, against %s with AUTO_INCREMENT: %s.",
			lead, f.text(c, compare.RowsPerSecond), atStep(c), f.text(contender.AutoIncrement, compare.RowsPerSecond), rows.Row(c).Verdict)
	})
}

func atStep(c contender.Contender) string {
	if !c.Stepped {
		return ""
	}
	return " at step " + whole(c.Step)
}

func (e evidence) index(lead string, c contender.Contender) []reason {
	return e.from("index-size", e.Indexes, func(f *lookup) string {
		return fmt.Sprintf("%s primary index was %s times the size of AUTO_INCREMENT's%s.", lead, f.times(c, compare.PrimaryBytes), atStep(c))
	})
}

// onSmallPool sets one kind of UUID against the other, in a table that has outgrown the buffer pool.
func (e evidence) onSmallPool(c, other contender.Contender, otherName string) []reason {
	return slices.Concat(
		e.from("small-pool-reads", e.SmallPool, func(f *lookup) string {
			return fmt.Sprintf("In a table larger than the buffer pool, 1,000 rows read %s pages from disk, against %s with %s and %s with AUTO_INCREMENT.",
				f.text(c, compare.PagesRead), f.text(other, compare.PagesRead), otherName, f.text(contender.AutoIncrement, compare.PagesRead))
		}),
		e.speed("small-pool-inserts", e.SmallPool, "There, inserts", c))
}

func (e evidence) autoIncrement() []reason {
	c := contender.AutoIncrement
	return slices.Concat(
		e.from("insert-cost", e.Inserts, func(f *lookup) string {
			return fmt.Sprintf("1,000 rows took %s statements and %s commits, one row to each INSERT.", f.text(c, compare.Statements), f.text(c, compare.Commits))
		}),
		e.from("index-size", e.Indexes, func(f *lookup) string {
			return fmt.Sprintf("Its primary index took %s bytes a row.", f.text(c, compare.PrimaryBytes))
		}))
}

func (e evidence) segments() []reason {
	c, few := e.Options.AdvisedSegments(), compare.FewShards
	load := e.from("load-by-step", e.Pressure, func(f *lookup) string {
		return fmt.Sprintf("1,000 IDs took %s statements at step %s, against %s with a ticket table.",
			f.text(c, compare.Statements), whole(c.Step), f.text(contender.Ticket, compare.Statements))
	})
	if a := e.Advice; load == nil && a.StatementsPerSecond.Missing == "" { // the step is too large to measure
		load = []reason{{"Your load works out at " + loadOf(a), e.charts["advised-step"]}}
	}
	reasons := slices.Concat(load,
		e.from("shard-collisions", e.Shards, func(f *lookup) string {
			return fmt.Sprintf("Over %d shards, %s of rows repeated an ID, against %s with plain AUTO_INCREMENT.",
				few.Shards, f.as(share, c, few.Collisions), f.as(share, contender.AutoIncrement, few.Collisions))
		}),
		e.index("The", c), e.inserts(c))
	for _, rehearsal := range e.Rehearsals {
		name, with := timelineName(rehearsal)
		reasons = append(reasons, e.from(name, nil, func(*lookup) string {
			return fmt.Sprintf("In a rehearsed outage %s, %s calls failed.", with, whole(rehearsal.FailedCalls))
		})...)
	}
	return reasons
}

func (e evidence) picks() []pick {
	ours := e.Options.AdvisedSegments()
	atRate := fmt.Sprintf("At %s rows a second, with clocks up to %s apart, the", whole(e.Method.ArrivalRate), duration(contender.ClockSpread))
	skippedRate := func(c contender.Contender) string {
		if _, reasons := e.reach(c); reasons != nil {
			return ""
		}
		if c.NeedsMySQL && e.Server.Engine == scratch.SQLite {
			return skipped("whether it reaches your rate", "That needs MySQL: give --dsn")
		}
		return skipped("whether it reaches your rate", "The pressure experiment measures that")
	}
	return []pick{
		e.complete(contender.AutoIncrement, pick{
			When: "One database holds all rows, and nothing needs an ID before its INSERT", Scheme: "AUTO_INCREMENT",
			Mind: "It has nothing to run. Each table on each server counts for itself.",
		}, e.autoIncrement()),
		e.complete(ours, pick{
			When: "Rows live on several servers, or you need the ID before the INSERT", Scheme: "Segments, about " + whole(ours.Step) + " at a time",
			Mind:    "Restarts leave gaps, and the IDs of different processes are not in order. The fallback helps only if the rows are on another server than id_alloc.",
			Skipped: e.skipped("load-by-step", "the load on the database", "The pressure experiment counts that on MySQL"),
		}, e.segments()),
		e.complete(contender.Snowflake, pick{
			When: "IDs must sort by time across processes", Scheme: "Snowflake (--kind snowflake)",
			Mind:    "IDs have 18 digits, more than JavaScript holds exactly. They are in order only to within a millisecond and the machines' clocks.",
			Skipped: e.skipped("order-delay", "how far IDs are out of order", "The price experiment measures that"),
		}, e.inOrder(), e.index(atRate, contender.Snowflake), e.inserts(contender.Snowflake)),
		e.complete(contender.UUID7, pick{
			When: "Clients make keys with no database to ask", Scheme: "UUIDv7, as BINARY(16)",
			Mind: "Its 16 bytes are repeated in every secondary index and foreign key.", Skipped: e.skippedSmallPool(),
		}, e.onSmallPool(contender.UUID7, contender.UUID4Binary, "UUIDv4"), e.index(atRate, contender.UUID7)),
		e.complete(contender.UUID4Binary, pick{
			When: "Nobody may guess an ID", Scheme: "UUIDv4, as BINARY(16)",
			Mind: "Inserts land all over the index, so it needs to fit in memory.", Skipped: e.skippedSmallPool(),
		}, e.onSmallPool(contender.UUID4Binary, contender.UUID7, "UUIDv7"), e.index("The", contender.UUID4Binary), e.index("As CHAR(36), the", contender.UUID4Text)),
		e.complete(contender.Series, pick{
			When: "People read the number, as in SO-20260301-000001", Scheme: "A series",
			Mind: "It has gaps, and stops once an outage has emptied its buffer.", Skipped: skippedRate(contender.Series),
		}, e.inserts(contender.Series)),
		e.complete(contender.Order, pick{
			When: "A later call must get a higher number, on any machine", Scheme: "An ORDER sequence",
			Mind: "Every call waits for a commit on one row, and fails in an outage.", Skipped: skippedRate(contender.Order),
		}, e.inserts(contender.Order)),
		e.complete(contender.Gapless, pick{
			When: "No number may be missing, as on invoices", Scheme: "A gapless counter",
			Mind: "The transactions of one scope run one after another. The figures are for one scope.", Skipped: skippedRate(contender.Gapless),
		}, e.inserts(contender.Gapless)),
	}
}

// complete gives a card its reasons, and how its scheme stands against the rate. That comes first if it rules the scheme out.
func (e evidence) complete(c contender.Contender, p pick, reasons ...[]reason) pick {
	var reach []reason
	if p.RuledOut, reach = e.reach(c); p.RuledOut {
		p.Reasons = slices.Concat(reach, slices.Concat(reasons...))
	} else {
		p.Reasons = slices.Concat(slices.Concat(reasons...), reach)
	}
	return p
}
