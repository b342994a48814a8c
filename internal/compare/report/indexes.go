package report

import (
	"fmt"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

// rowsForAllocation fill several of the 1 MiB extents in which InnoDB allocates.
const rowsForAllocation = 50_000

func indexes(r *compare.Result) section {
	rows := r.Indexes
	s := section{
		Title: "Index size",
		Method: fmt.Sprintf("%s rows arrived at random moments at %s, at %s a second unless the table gives a rate. "+
			"The processes' clocks were simulated, and up to %s apart unless it says one clock. The rows were loaded in order of arrival, %d to a statement. "+
			"Each has an indexed INT and 60 bytes more. Each run drew new keys.",
			whole(r.Options.Rows), processes(r.Method.Processes), whole(r.Method.ArrivalRate), duration(contender.ClockSpread), compare.RowsPerStatement),
		table: table{name: "indexes", rows: rows, columns: []column{
			{metric: compare.PrimaryBytes, title: "Primary\nbytes\na row", format: number},
			{metric: compare.SecondaryBytes, title: "Secondary\nbytes\na row", format: number},
			{metric: compare.PrimaryLeafPages, title: "Primary\nleaves", format: whole[float64]},
			{metric: compare.SecondaryLeafPages, title: "Secondary\nleaves", format: whole[float64]},
			{metric: compare.PageSplits, title: "Page\nsplits", format: whole[float64]},
			rowsColumn,
		}},
		Remarks: []string{
			"Bytes a row count leaf pages only. A full last page also counts as a split.",
			unranked,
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
		ours := r.Options.AdvisedSegments()
		text := fmt.Sprintf("%s times AUTO_INCREMENT's with UUIDv4 as text, %s with UUIDv4 as binary, %s with UUIDv7 and %s with snowflake; "+
			"with segments, %s at step 10 and %s at step %s.", of(contender.UUID4Text), of(contender.UUID4Binary), of(contender.UUID7), of(contender.Snowflake),
			of(contender.Segments.At(10)), of(ours), whole(ours.Step))
		if len(r.SmallPool) == 0 {
			text += " Size does not rank UUIDv4 against UUIDv7. Disk reads do, and that measurement was skipped: give --small-pool-dsn."
		}
		return text
	}
	conditions := fmt.Sprintf(", and as a multiple of AUTO_INCREMENT's. Unless a label says otherwise, %s rows arrived a second, with clocks up to %s apart%s",
		whole(r.Method.ArrivalRate), duration(contender.ClockSpread), whiskers)
	facts := &lookup{rows: rows}
	s.add(chart{
		Name: "index-size", Title: "Index size by kind of key", measure: "Bytes a row in leaf pages" + conditions,
		Caption: "The primary index's size was " + times(facts, compare.PrimaryBytes),
		plot: bars(labels(rows, label), barScale{},
			sizeBars(rows, compare.PrimaryBytes, "Primary index", blue), sizeBars(rows, compare.SecondaryBytes, "Secondary index", orange)),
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
			Name: "index-size", Title: "Table size by kind of key", measure: "Bytes a row as allocated" + conditions,
			Caption: "The table's space, which the server allocates in coarse steps, was " + times(facts, compare.AllocatedBytes),
			plot:    bars(labels(rows, label), barScale{}, sizeBars(rows, compare.AllocatedBytes, "", blue)),
		}, facts)
	}
	return s
}

// sizeBars writes each size in bytes, and as a multiple of AUTO_INCREMENT's with its range.
func sizeBars(rows compare.Rows, metric compare.Metric, name, color string) series {
	s := barsOf(rows, metric, number, name, color)
	base, _ := rows.Figure(contender.AutoIncrement, metric)
	for i, row := range rows {
		if size := s.figures[i]; size.Missing == "" && row.Contender != contender.AutoIncrement.Name {
			s.texts[i] = number(size.Median) + ": " + ranged(multiple(size, base), ratio) + " times"
		}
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
