package report

import (
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

// pick is the scheme for one situation.
type pick struct {
	When, Scheme string
	// Mind is what the scheme cannot do, whatever was measured.
	Mind    string
	Reasons []reason
}

// reason is a measured sentence, and the chart that shows it.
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
		return []reason{{text, c}}
	}
	return nil
}

func (e evidence) inserts(lead string, c contender.Contender) []reason {
	return e.from("inserts", e.Inserts, func(f *lookup) string { return lead + " " + f.insertSpeed(e.Method, c) + "." })
}

func (e evidence) index(lead string, c contender.Contender) []reason {
	return e.from("index-size", e.Indexes, func(f *lookup) string {
		return fmt.Sprintf("%s primary index was %s times the size of AUTO_INCREMENT's.", lead, f.times(c, compare.PrimaryBytes))
	})
}

func (e evidence) onSmallPool(c contender.Contender) []reason {
	return e.from("small-pool-inserts", e.SmallPool, func(f *lookup) string {
		return "In a table larger than the buffer pool it took " + f.insertSpeed(backToBack, c) + "."
	})
}

func (e evidence) pagesRead(c contender.Contender) []reason {
	return e.from("small-pool-reads", e.SmallPool, func(f *lookup) string {
		return fmt.Sprintf("There, 1,000 rows read %s pages from disk, against %s with AUTO_INCREMENT.",
			f.text(c, compare.PagesRead), f.text(contender.AutoIncrement, compare.PagesRead))
	})
}

func (e evidence) picks() []pick {
	few := compare.FewShards
	atRate := fmt.Sprintf("At %s rows a second, with clocks up to %s apart, the", whole(e.Method.ArrivalRate), duration(contender.ClockSpread))
	return []pick{
		newPick("One database holds all rows, and nothing needs an ID before its INSERT", "AUTO_INCREMENT",
			"It has nothing to run. Each table on each server counts for itself.",
			e.from("inserts", e.Inserts, func(f *lookup) string {
				return fmt.Sprintf("It took %s rows a second, with no statement of its own.", f.timing(contender.AutoIncrement, compare.RowsPerSecond))
			}),
			e.from("index-size", e.Indexes, func(f *lookup) string {
				return fmt.Sprintf("Its primary index took %s bytes a row.", f.text(contender.AutoIncrement, compare.PrimaryBytes))
			})),
		newPick("Rows live on several servers, or you need the ID before the INSERT", "Segments",
			"Restarts leave gaps, and the IDs of different processes are not in order. The fallback helps only if the rows are on another server than id_alloc.",
			e.from("shard-collisions", e.Shards, func(f *lookup) string {
				return fmt.Sprintf("Over %d shards, %s of rows repeated an ID, against %s with plain AUTO_INCREMENT.",
					few.Shards, share(f.get(defaultSegments, few.Collisions)), share(f.get(contender.AutoIncrement, few.Collisions)))
			}),
			e.from("load-by-step", e.Pressure, func(f *lookup) string {
				return fmt.Sprintf("Statements per 1,000 IDs were %s at step %s, against %s with a ticket table.",
					f.text(defaultSegments, compare.Statements), whole(defaultSegments.Step), f.text(contender.Ticket, compare.Statements))
			}),
			e.inserts("At step "+whole(defaultSegments.Step)+", inserts ran at", defaultSegments),
			e.index("At that step the", defaultSegments),
			e.from("outage-fallback", e.Outage, func(*lookup) string {
				return fmt.Sprintf("In an outage, %s calls failed with the fallback and %s without it.", whole(e.Rehearsals[0].FailedCalls), whole(e.Rehearsals[1].FailedCalls))
			})),
		newPick("IDs must sort by time across processes", "Snowflake (--kind snowflake)",
			"IDs have 18 digits, more than JavaScript holds exactly. They are in order to within the machines' clocks.",
			e.from("price", e.Price, func(f *lookup) string {
				return fmt.Sprintf("Segments do not suit: at step %s, %s of rows were out of order.", whole(defaultSegments.Step), percent(f.get(defaultSegments, compare.OutOfOrder)))
			}),
			e.inserts("Inserts ran at", contender.Snowflake),
			e.index(atRate, contender.Snowflake)),
		newPick("Clients make keys with no database to ask", "UUIDv7, as BINARY(16)",
			"Its 16 bytes are repeated in every secondary index and foreign key.",
			e.index(atRate, contender.UUID7), e.onSmallPool(contender.UUID7)),
		newPick("Nobody may guess an ID", "UUIDv4, as BINARY(16)",
			"Inserts land all over the index, so it needs to fit in memory.",
			e.index("The", contender.UUID4Binary), e.index("As CHAR(36), the", contender.UUID4Text),
			e.onSmallPool(contender.UUID4Binary), e.pagesRead(contender.UUID4Binary)),
		newPick("People read the number, as in SO-20260301-000001", "A series",
			"It has gaps, and stops once an outage has emptied its buffer.",
			e.inserts("Inserts ran at", contender.Series)),
		newPick("A later call must get a higher number, on any machine", "An ORDER sequence",
			"Every call waits for a commit on one row, and fails in an outage.",
			e.inserts("Inserts ran at", contender.Order)),
		newPick("No number may be missing, as on invoices", "A gapless counter",
			"The transactions of one scope run one after another.",
			e.inserts("In one scope, inserts ran at", contender.Gapless)),
	}
}

func newPick(when, scheme, mind string, reasons ...[]reason) pick {
	return pick{when, scheme, mind, slices.Concat(reasons...)}
}
