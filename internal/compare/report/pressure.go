package report

import (
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

var (
	idsColumn        = column{metric: compare.IDsPerSecond, title: "IDs a\nsecond", format: number}
	statementsColumn = column{metric: compare.Statements, title: "Statements\nper 1000", format: number}
	commitsColumn    = column{metric: compare.Commits, title: "Commits\nper 1000", format: number}
	redoColumn       = column{metric: compare.RedoBytes, title: "Redo\nbytes\nper 1000", format: number}
	fsyncsColumn     = column{metric: compare.RedoFsyncs, title: "Redo\nfsyncs\nper 1000", format: number}
	lockColumn       = column{metric: compare.RowLockMS, title: "Row\nlock ms\nper 1000", format: number}
)

const stepAxis = "Step: IDs reserved at a time"

func pressure(r *compare.Result) section {
	rows := r.Pressure
	s := section{
		Title: "Pressure on the database, against step",
		Method: fmt.Sprintf("%s drew IDs as fast as they could, for about %s a run. The costs are per 1,000 IDs, from the server's own counters.",
			processes(r.Method.Processes), duration(r.Method.Window)),
		table: table{name: "pressure", rows: rows, columns: []column{idsColumn, statementsColumn, commitsColumn, redoColumn, fsyncsColumn, lockColumn}},
		Remarks: []string{
			"AUTO_INCREMENT has no ID without a row, so it is measured with the inserts.",
			"The speeds include recording each ID for the duplicate check. Snowflake and vesta may exceed their layouts' sustained rates in a run this short.",
			"Adaptive segments start at 1,000 and grow during the run. So does a series, from 10 to 1,000.",
			"Leaf's transaction is the four statements as written: BEGIN, UPDATE, SELECT and COMMIT. Through Leaf's own connection pool the server sees five, which is not measured here.",
			"ORDER is a step of 1. Callers who wait together in one process share a reservation. A gapless number here has a transaction to itself, with no row stored.",
		},
	}
	beat := lookup{rows: r.Heartbeat}
	if text := fmt.Sprintf("Segments, ORDER, series, snowflake and vesta also send a heartbeat about once a minute from each process (statements: %s, commits: %s), "+
		"and check the database every five minutes (statements: %s). Both were measured apart, and the advice includes them. Redo and fsyncs include InnoDB's background work.",
		beat.text(contender.Adaptive, compare.HeartbeatStatements), beat.text(contender.Adaptive, compare.HeartbeatCommits),
		beat.text(contender.Adaptive, compare.CheckStatements)); !beat.incomplete {
		s.Remarks = append(s.Remarks, text)
	}

	steps := labels(rows.Of(contender.Segments), stepOf)
	ours, leaf := defaultSegments, contender.Leaf.At(compare.DefaultStep)
	ticket := func(metric compare.Metric) series {
		return series{name: "Ticket table (no step)", color: grey, figures: slices.Repeat(figures(rows.Of(contender.Ticket), metric), len(steps))}
	}
	line := func(c contender.Contender, color string, metric compare.Metric) series {
		return series{name: c.Title, color: color, figures: figures(rows.Of(c), metric)}
	}

	facts := &lookup{rows: rows}
	s.add(chart{
		Name: "load-by-step", Title: "Database load against step", measure: "Statements per 1,000 IDs, as counted by " + r.Server.String() + " (log scale)",
		Caption: fmt.Sprintf("Per 1,000 IDs, the server counted %s statements with a ticket table, %s with Leaf's transaction "+
			"and %s with segments (both at step %s), and %s with snowflake, heartbeats aside.",
			facts.text(contender.Ticket, compare.Statements), facts.text(leaf, compare.Statements),
			facts.text(ours, compare.Statements), whole(ours.Step), facts.text(contender.Snowflake, compare.Statements)),
		across: stepAxis,
		plot: logLines(steps, short,
			line(ours, blue, compare.Statements), line(leaf, orange, compare.Statements), ticket(compare.Statements)),
	}, facts)

	facts = &lookup{rows: rows}
	largest := contender.Segments.At(slices.Max(compare.Steps))
	s.add(chart{
		Name: "speed-by-step", Title: "Speed against step", measure: "IDs a second (log scale)",
		Caption: fmt.Sprintf("IDs a second from %s drawing flat out: %s with a ticket table; with segments, %s at step %s and %s at step %s.",
			processes(r.Method.Processes), facts.timing(contender.Ticket, compare.IDsPerSecond),
			facts.timing(ours, compare.IDsPerSecond), whole(ours.Step), facts.timing(largest, compare.IDsPerSecond), whole(largest.Step)),
		across: stepAxis,
		plot: logLines(steps, short, line(ours, blue, compare.IDsPerSecond), line(contender.OneBuffer, sky, compare.IDsPerSecond),
			line(leaf, orange, compare.IDsPerSecond), ticket(compare.IDsPerSecond)),
	}, facts)
	return s
}

func scaling(r *compare.Result) section {
	s := section{
		Title:  "Pressure, against the number of processes",
		Method: "The same, with more and more processes on one counter. Each has its own connections.",
		table:  table{name: "scaling", rows: r.Scaling, byProcess: true, columns: []column{idsColumn, statementsColumn, commitsColumn, fsyncsColumn, lockColumn}},
	}
	line := func(c contender.Contender, color string) series {
		rows := r.Scaling.Of(c)
		return series{name: label(rows[0]), color: color, figures: figures(rows, compare.IDsPerSecond)}
	}
	ours, leaf, ticket := line(contender.Segments, blue), line(contender.Leaf, orange), line(contender.Ticket, grey)
	counts := labels(r.Scaling.Of(contender.Segments), func(row compare.Row) string { return whole(row.Processes) })
	last := len(counts) - 1
	change := func(line series) string {
		from, to := line.figures[0], line.figures[last]
		return withSpread(from, number) + " to " + withSpread(to, number) + tieRemark(r.Method, from, to)
	}
	s.add(chart{
		Name: "speed-by-processes", Title: "Speed against processes", measure: "IDs a second (log scale)",
		Caption: fmt.Sprintf("From 1 process to %s, IDs a second went from %s with segments at step %d, from %s with Leaf's transaction, "+
			"and from %s with a ticket table.", counts[last], change(ours), compare.ScalingStep, change(leaf), change(ticket)),
		across: "Processes",
		plot:   logLines(counts, short, ours, leaf, ticket),
	}, &lookup{})
	return s
}
