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
		table:   table{name: "inserts", rows: r.Inserts, columns: []column{rowsColumn, verdictColumn("AUTO_INCREMENT"), statementsColumn, commitsColumn, redoColumn, fsyncsColumn}},
		Remarks: []string{"A run may end before its segments do, and so miss their reservations. The pressure experiment measures those."},
	}
	if r.Server.Engine == scratch.SQLite {
		s.Remarks = append(s.Remarks, "Gapless counters need MySQL or MariaDB, so they are left out.")
	}
	facts, ours := &lookup{rows: r.Inserts}, r.Options.AdvisedSegments()
	sent := func(c contender.Contender) string { return facts.text(c, compare.Statements) }
	s.add(chart{
		Name: "insert-cost", Title: "Cost of inserts", measure: "Per 1,000 rows, as counted by the server" + whiskers,
		Caption: fmt.Sprintf("Per 1,000 rows, the server counted %s statements with AUTO_INCREMENT, %s with segments at step %s, %s with a ticket table and %s with ORDER.",
			sent(contender.AutoIncrement), sent(ours), whole(ours.Step), sent(contender.Ticket), sent(contender.Order)),
		plot: bars(labels(r.Inserts, label), barScale{},
			barsOf(r.Inserts, compare.Statements, number, "Statements", blue), barsOf(r.Inserts, compare.Commits, number, "Commits", orange)),
	}, facts)
	facts = &lookup{rows: r.Inserts}
	s.add(speedChart(r.Method, facts, "inserts", "Insert speed", "Rows a second, one row a commit"), facts)
	return s
}
