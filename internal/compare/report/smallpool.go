package report

import (
	"fmt"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

func smallPool(r *compare.Result) section {
	rows, server := r.SmallPool, r.SmallPoolServer
	s := section{
		Title: "Inserts on a small buffer pool",
		Method: fmt.Sprintf("On a second server, %s with a buffer pool of %s, each table was loaded with %s rows, %d to a statement. "+
			"The tables took their last rows in turns, over %d rounds, and the second half of each turn was measured. The rows are those of the index experiment.",
			server, mebibytes(float64(server.BufferPoolBytes)), whole(r.Method.SmallPoolRows), compare.RowsPerStatement, r.Method.Rounds),
		table: table{name: "small_pool", rows: rows, columns: []column{
			rowsColumn, verdictColumn("AUTO_INCREMENT"),
			{metric: compare.PagesRead, title: "Pages read\nper 1000", format: number},
			{metric: compare.TableBytes, title: "Table\nsize", format: mebibytes},
		}},
		Remarks: []string{
			"Pages read are those that were not in the pool, from both indexes. Their count follows the size of the table against the pool. What each costs depends on the disk.",
			"The tables share the pool, so a turn may still read back pages that the turn before pushed out. That widens the ranges of the low counts.",
		},
	}
	facts := &lookup{rows: rows}
	read := func(c contender.Contender) string { return facts.text(c, compare.PagesRead) }
	s.add(chart{
		Name: "small-pool-reads", Title: "Disk reads, small buffer pool", measure: "Pages read per 1,000 rows" + whiskers,
		Caption: fmt.Sprintf("Per 1,000 rows, the server read %s pages with AUTO_INCREMENT, %s with segments at the advised step, %s with snowflake and %s with UUIDv7. "+
			"With UUIDv4 it read %s as binary and %s as text.", read(contender.AutoIncrement), read(r.Options.AdvisedSegments()), read(contender.Snowflake),
			read(contender.UUID7), read(contender.UUID4Binary), read(contender.UUID4Text)),
		plot: bars(labels(rows, label), barScale{}, barsOf(rows, compare.PagesRead, number, "", orange)),
	}, facts)
	facts = &lookup{rows: rows}
	s.add(speedChart(r.Method, facts, "small-pool-inserts", "Insert speed, small buffer pool", "Rows a second"), facts)
	return s
}
