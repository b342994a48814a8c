package report

import (
	"fmt"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

// backToBack is for repeats that are parts of one load. They share whatever else the machine was
// doing at the time, so their range understates the noise.
var backToBack = compare.Method{TieMargin: 0.5}

func smallPool(r *compare.Result) section {
	rows, server := r.SmallPool, r.SmallPoolServer
	s := section{
		Title: "Inserts on a small buffer pool",
		Method: fmt.Sprintf("On a second server, %s with a buffer pool of %s, each table was loaded with %s rows, %d to a statement. "+
			"The last %d twentieths of the rows were timed, one after another. That hides some noise, so here a lead of less than %s is a tie. "+
			"The rows are those of the index experiment.",
			server, mebibytes(float64(server.BufferPoolBytes)), whole(r.Method.SmallPoolRows), compare.RowsPerStatement, r.Method.Repeats, percent(100*backToBack.TieMargin)),
		table: table{name: "small_pool", rows: rows, columns: []column{
			rowsColumn,
			{metric: compare.PagesRead, title: "Pages read\nper 1000", format: number},
			{metric: compare.TableBytes, title: "Table\nsize", format: mebibytes},
		}},
		Remarks: []string{"Pages read are those that were not in the pool, from both indexes. Their count follows the size of the table against the pool. What each costs depends on the disk."},
	}
	facts := &lookup{rows: rows}
	s.add(chart{
		Name: "small-pool-inserts", Title: "Insert speed, small buffer pool", measure: "Rows a second" + whiskers,
		Caption: facts.standings(backToBack),
		plot:    bars(labels(rows, label), number, series{color: blue, figures: figures(rows, compare.RowsPerSecond)}),
	}, facts)
	facts = &lookup{rows: rows}
	read := func(c contender.Contender) string { return facts.text(c, compare.PagesRead) }
	s.add(chart{
		Name: "small-pool-reads", Title: "Disk reads, small buffer pool", measure: "Pages read per 1,000 rows" + whiskers,
		Caption: fmt.Sprintf("Per 1,000 rows, the server read %s pages with AUTO_INCREMENT, %s with segments, %s with snowflake and %s with UUIDv7. "+
			"With UUIDv4 it read %s as binary and %s as text.", read(contender.AutoIncrement), read(defaultSegments), read(contender.Snowflake),
			read(contender.UUID7), read(contender.UUID4Binary), read(contender.UUID4Text)),
		plot: bars(labels(rows, label), number, series{color: orange, figures: figures(rows, compare.PagesRead)}),
	}, facts)
	return s
}
