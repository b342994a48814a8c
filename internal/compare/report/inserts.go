package report

import (
	"fmt"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

var rowsColumn = column{metric: compare.RowsPerSecond, title: "Rows a\nsecond", format: number}

func inserts(r *compare.Result) section {
	s := section{
		Title: "Inserts, one row a commit",
		Method: fmt.Sprintf("%s each got an ID and committed a row with it, over and over. AUTO_INCREMENT gets its ID inside the INSERT, and a gapless counter inside the row's transaction. "+
			"The costs are per 1,000 rows.", processes(r.Method.Processes)),
		table:   table{name: "inserts", rows: r.Inserts, columns: []column{rowsColumn, statementsColumn, commitsColumn, redoColumn, fsyncsColumn}},
		Remarks: []string{"A run may end before its segments do, and so miss their reservations. The pressure experiment measures those."},
	}
	if r.Server.Engine == scratch.SQLite {
		s.Remarks = append(s.Remarks, "Gapless counters need MySQL or MariaDB, so they are left out.")
	}
	facts := &lookup{rows: r.Inserts}
	s.add(chart{
		Name: "inserts", Title: "Insert speed", measure: "Rows a second, one row a commit" + whiskers,
		Caption: facts.standings(r.Method),
		plot:    bars(labels(r.Inserts, label), number, series{color: blue, figures: figures(r.Inserts, compare.RowsPerSecond)}),
	}, facts)
	return s
}

// rowsForAllocation fill several of the 1 MiB extents in which InnoDB allocates.
const rowsForAllocation = 50_000

func indexes(r *compare.Result) section {
	rows := r.Indexes
	s := section{
		Title: "Index size",
		Method: fmt.Sprintf("%s rows arrived at random moments, each at one of %s, at %s a second unless the table gives a rate. "+
			"The processes' clocks were simulated, and up to %s apart unless it says one clock. The rows were loaded in order of arrival, %d to a statement. "+
			"Each has an indexed INT and 60 bytes more. Repeats load the same keys.",
			whole(r.Options.Rows), processes(r.Method.Processes), whole(r.Method.ArrivalRate), duration(contender.ClockSpread), compare.RowsPerStatement),
		table: table{name: "indexes", rows: rows, columns: []column{
			rowsColumn,
			{metric: compare.PrimaryBytes, title: "Primary\nbytes\na row", format: number},
			{metric: compare.SecondaryBytes, title: "Secondary\nbytes\na row", format: number},
			{metric: compare.PrimaryLeafPages, title: "Primary\nleaves", format: whole[float64]},
			{metric: compare.SecondaryLeafPages, title: "Secondary\nleaves", format: whole[float64]},
			{metric: compare.PageSplits, title: "Page\nsplits", format: whole[float64]},
		}},
		Remarks: []string{
			"Bytes a row count leaf pages only. A full last page also counts as a split.",
			"Counters with a step of 1 give keys in AUTO_INCREMENT's order.",
			"Keys that hold a time are in order only to within the clocks' disagreement, and snowflake and vesta only to within a tick. " +
				"Each key that arrives out of order can split a page in half, so their size follows the rate and the clocks.",
		},
	}
	if r.Server.BufferPoolBytes > 0 {
		s.Remarks = append(s.Remarks, memoryRemark(r))
	}
	times := func(facts *lookup, metric compare.Metric) string {
		of := func(c contender.Contender) string { return facts.times(c, metric) }
		return fmt.Sprintf("%s times AUTO_INCREMENT's with UUIDv4 as text, %s with UUIDv4 as binary, %s with UUIDv7 and %s with snowflake; "+
			"with segments, %s at step 10 and %s at step %s.", of(contender.UUID4Text), of(contender.UUID4Binary), of(contender.UUID7), of(contender.Snowflake),
			of(contender.Segments.At(10)), of(defaultSegments), whole(compare.DefaultStep))
	}
	facts := &lookup{rows: rows}
	s.add(chart{
		Name: "index-size", Title: "Index size by kind of key", measure: "Bytes a row, in leaf pages",
		Caption: "The primary index's size was " + times(facts, compare.PrimaryBytes),
		plot: bars(labels(rows, label), whole[float64],
			series{name: "Primary index", color: blue, figures: figures(rows, compare.PrimaryBytes)},
			series{name: "Secondary index", color: orange, figures: figures(rows, compare.SecondaryBytes)}),
	}, facts)
	if len(s.Charts) == 0 {
		// Any user can read this coarser figure.
		s.table.columns = append(s.table.columns, column{metric: compare.AllocatedBytes, title: "Allocated\nbytes\na row", format: number})
		if r.Options.Rows < rowsForAllocation {
			s.Remarks = append(s.Remarks, "Space is allocated in steps too coarse to compare tables this small: give --rows "+integer(rowsForAllocation)+" or more.")
			return s
		}
		facts = &lookup{rows: rows}
		s.add(chart{
			Name: "index-size", Title: "Table size by kind of key", measure: "Bytes a row, as allocated",
			Caption: "The table's space, which the server allocates in coarse steps, was " + times(facts, compare.AllocatedBytes),
			plot:    bars(labels(rows, label), whole[float64], series{color: blue, figures: figures(rows, compare.AllocatedBytes)}),
		}, facts)
	}
	return s
}

// memoryRemark says whether the tables fit in the buffer pool, which decides what random keys cost.
func memoryRemark(r *compare.Result) string {
	largest := highest(r.Indexes, compare.AllocatedBytes) * float64(r.Options.Rows)
	sizes := fmt.Sprintf("the largest took %s of a buffer pool of %s, and the most pages that a load read from disk was %s",
		mebibytes(largest), mebibytes(float64(r.Server.BufferPoolBytes)), whole(highest(r.Indexes, compare.DiskReads)))
	if largest < float64(r.Server.BufferPoolBytes) {
		return "The tables fit in memory: " + sizes + ". That flatters random keys, whose inserts read from disk once an index does not fit. --small-pool-dsn measures that, and --rows sets the size here."
	}
	return "Not all tables fit in memory: " + sizes + "."
}
