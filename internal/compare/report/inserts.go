package report

import (
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

var rowsColumn = column{metric: compare.RowsPerSecond, title: "Rows a\nsecond", format: number}

func inserts(r *compare.Result) section {
	s := section{
		Title: "Inserts, one row a commit", Topic: "Inserts",
		Method: fmt.Sprintf("%s each got an ID and committed a row with it, over and over. AUTO_INCREMENT gets its ID inside the INSERT. "+
			"The costs are per 1,000 rows.", processes(r.Method.Processes)),
		table:   table{name: "inserts", rows: r.Inserts, columns: []column{rowsColumn, statementsColumn, commitsColumn, redoColumn, fsyncsColumn}},
		Remarks: []string{"A run may end before its segments do, and so miss their reservations. The pressure experiment measures those."},
	}
	facts := &lookup{rows: r.Inserts}
	s.add(chart{
		Name: "inserts", Title: "Insert speed", measure: "Rows a second, one row a commit", height: 110 + 26*len(r.Inserts),
		Caption: fmt.Sprintf("Rows committed a second, the ID included: %s with AUTO_INCREMENT, %s with segments, %s with a ticket table "+
			"and %s with a NOCACHE sequence.",
			facts.text(contender.AutoIncrement, compare.RowsPerSecond), facts.text(contender.Segments.At(compare.DefaultStep), compare.RowsPerSecond),
			facts.text(contender.Ticket, compare.RowsPerSecond), facts.text(contender.NoCache, compare.RowsPerSecond)),
		draw: rankedBars(labels(r.Inserts, label), series{color: blue, values: values(r.Inserts, compare.RowsPerSecond)}),
	}, facts)
	return s
}

// rowsForAllocation fill several of the 1 MiB extents in which InnoDB allocates.
const rowsForAllocation = 50_000

func indexes(r *compare.Result) section {
	rows := r.Indexes
	s := section{
		Title: "Index size", Topic: "Index size",
		Method: fmt.Sprintf("Each of %s keys was drawn by one of %s at random, those that hold a time at up to %s a second. The rows were then loaded in that order, %d to a statement. "+
			"Each has an indexed INT and 60 bytes more. Repeats load the same keys.",
			whole(r.Options.Rows), processes(r.Method.Processes), whole(compare.ArrivalRate), compare.RowsPerStatement),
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
			"Counters with a step of 1 give keys in AUTO_INCREMENT's order. How snowflake and vesta pack depends on how many keys share a tick, and on how well the processes' clocks agree.",
			"The processes share one clock, so their UUIDv7 keys arrive in perfect order. Keys from several machines do not, and pack less well.",
		},
	}
	if r.Server.BufferPoolBytes > 0 {
		s.Remarks = append(s.Remarks, memoryRemark(r))
	}
	times := func(facts *lookup, metric compare.Metric) string {
		base := facts.get(contender.AutoIncrement, metric)
		of := func(c contender.Contender) string { return fmt.Sprintf("%.2f", facts.get(c, metric)/base) }
		return fmt.Sprintf("%s times AUTO_INCREMENT's with UUIDv4 as text, %s with UUIDv4 as binary, %s with UUIDv7 and %s with snowflake; "+
			"with segments, %s at step 10 and %s at step %s.", of(contender.UUID4Text), of(contender.UUID4Binary), of(contender.UUID7), of(contender.Snowflake),
			of(contender.Segments.At(10)), of(contender.Segments.At(compare.DefaultStep)), whole(compare.DefaultStep))
	}
	facts := &lookup{rows: rows}
	s.add(chart{
		Name: "index-size", Title: "Index size by kind of key", measure: "Bytes a row, in leaf pages", height: 130 + 42*len(rows),
		Caption: "The primary index's size was " + times(facts, compare.PrimaryBytes),
		draw: rankedBars(labels(rows, label),
			series{name: "Primary index", color: blue, values: values(rows, compare.PrimaryBytes)},
			series{name: "Secondary index", color: orange, values: values(rows, compare.SecondaryBytes)}),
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
			Name: "index-size", Title: "Table size by kind of key", measure: "Bytes a row, as allocated", height: 110 + 26*len(rows),
			Caption: "The table's space, which the server allocates in coarse steps, was " + times(facts, compare.AllocatedBytes),
			draw:    rankedBars(labels(rows, label), series{color: blue, values: values(rows, compare.AllocatedBytes)}),
		}, facts)
	}
	return s
}

// memoryRemark says whether the tables fit in the buffer pool, which decides what random keys cost.
func memoryRemark(r *compare.Result) string {
	largest := slices.Max(values(r.Indexes, compare.AllocatedBytes)) * float64(r.Options.Rows)
	sizes := fmt.Sprintf("the largest took %s of a buffer pool of %s, and the most pages that a load read from disk was %s",
		mebibytes(largest), mebibytes(float64(r.Server.BufferPoolBytes)), whole(slices.Max(values(r.Indexes, compare.DiskReads))))
	if largest < float64(r.Server.BufferPoolBytes) {
		return "The tables fit in memory: " + sizes + ". That flatters random keys, whose inserts read from disk once an index does not fit; --rows sets the size."
	}
	return "Not all tables fit in memory: " + sizes + "."
}
