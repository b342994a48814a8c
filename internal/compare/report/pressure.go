package report

import (
	"fmt"
	"strings"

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

func pressure(r *compare.Result) section {
	rows := r.Pressure
	s := section{
		Title: "Pressure on the database, against step",
		Method: fmt.Sprintf("%s drew IDs as fast as they could, for about %s a run. The costs are per 1,000 IDs, from the server's own counters.",
			processes(r.Method.Processes), duration(r.Method.Window)),
		table: table{name: "pressure", rows: rows, columns: []column{idsColumn, statementsColumn, commitsColumn, redoColumn, fsyncsColumn, lockColumn}},
		Remarks: []string{
			unranked,
			"AUTO_INCREMENT has no ID without a row, so it is measured with the inserts.",
			"The speeds include recording each ID for the duplicate check. Snowflake and vesta may exceed their layouts' sustained rates in a run this short.",
			"Adaptive segments start at 1,000 and grow during the run. So does a series, from 10 to 1,000.",
			"Leaf's transaction is the four statements as written: BEGIN, UPDATE, SELECT and COMMIT. Through Leaf's own connection pool the server sees five, which is not measured here.",
			"ORDER is a step of 1. Callers who wait together in one process share a reservation. A gapless number here has a transaction to itself, with no row stored.",
		},
	}
	if r.Options.Quick {
		s.Remarks = append(s.Remarks, "With --quick, the runs of a row follow each other at once, so their range understates the noise.")
	}
	beat := lookup{rows: r.Heartbeat}
	if text := fmt.Sprintf("Segments, ORDER, series, snowflake and vesta also send a heartbeat about once a minute from each process (statements: %s, commits: %s), "+
		"and check the database every five minutes (statements: %s). Both were measured apart, and the advice includes them. Redo and fsyncs include InnoDB's background work.",
		beat.text(contender.Adaptive, compare.HeartbeatStatements), beat.text(contender.Adaptive, compare.HeartbeatCommits),
		beat.text(contender.Adaptive, compare.CheckStatements)); !beat.incomplete {
		s.Remarks = append(s.Remarks, text)
	}

	steps := stepsOf(r)
	ours, leaf := contender.Segments.At(steps.quoted), contender.Leaf.At(compare.DefaultStep)
	ticket := func(metric compare.Metric) series {
		figure, _ := rows.Figure(contender.Ticket, metric)
		return series{name: "Ticket table: " + ranged(figure, number), color: grey, at: []float64{1, steps.ticks[len(steps.ticks)-1]}, figures: []compare.Figure{figure, figure}}
	}
	line := func(c contender.Contender, color string, metric compare.Metric) series {
		return steps.line(rows.Of(c), column{metric: metric, format: number}, strings.TrimSuffix(c.Title, ", two buffers"), color)
	}

	facts := &lookup{rows: rows}
	caption := fmt.Sprintf("Per 1,000 IDs, the server counted %s statements with a ticket table and %s with snowflake, heartbeats aside. At step %s it counted %s with Leaf's transaction and %s with segments.",
		facts.text(contender.Ticket, compare.Statements), facts.text(contender.Snowflake, compare.Statements),
		whole(leaf.Step), facts.text(leaf, compare.Statements), facts.text(contender.Segments.At(leaf.Step), compare.Statements))
	if ours.Step != leaf.Step {
		caption += fmt.Sprintf(" At %s, it counted %s.", steps.name, facts.text(ours, compare.Statements))
	}
	s.add(chart{
		Name: "load-by-step", Title: "Database load against step", measure: "Statements per 1,000 IDs, as counted by " + r.Server.String() + " (log scale)",
		Caption: caption,
		across:  steps.title(),
		plot: logLines(steps.axis, short,
			line(ours, blue, compare.Statements), line(leaf, orange, compare.Statements), ticket(compare.Statements)),
	}, facts)

	facts = &lookup{rows: rows}
	s.add(chart{
		Name: "speed-by-step", Title: "Speed against step", measure: "IDs a second (log scale)" + whiskers,
		Caption: fmt.Sprintf("Drawing flat out, %s made %s IDs a second with a ticket table, and %s with segments at %s.",
			processes(r.Method.Processes), facts.text(contender.Ticket, compare.IDsPerSecond), facts.text(ours, compare.IDsPerSecond), steps.name),
		across: steps.title(),
		plot: logLines(steps.axis, short, line(ours, blue, compare.IDsPerSecond), line(contender.OneBuffer, sky, compare.IDsPerSecond),
			line(leaf, orange, compare.IDsPerSecond), ticket(compare.IDsPerSecond)),
	}, facts)
	return s
}

func scaling(r *compare.Result) section {
	s := section{
		Title:  "Pressure, against the number of processes",
		Method: "The same, with more and more processes on one counter. Each has its own connections.",
		table:  table{name: "scaling", rows: r.Scaling, byProcess: true, columns: []column{idsColumn, verdictColumn("1 process"), statementsColumn, commitsColumn, fsyncsColumn, lockColumn}},
	}
	var lines []series
	var caption string
	for i, c := range []contender.Contender{contender.Segments, contender.Leaf, contender.Ticket} {
		rows := r.Scaling.Of(c)
		line := series{name: label(rows[0]), color: []string{blue, orange, grey}[i], figures: figures(rows, compare.IDsPerSecond)}
		for _, row := range rows {
			line.at = append(line.at, float64(row.Processes))
		}
		lines = append(lines, line)
		last := len(rows) - 1
		caption += fmt.Sprintf("%s: %s IDs a second with %s, against %s with one: %s. ",
			line.name, ranged(line.figures[last], number), processes(rows[last].Processes), ranged(line.figures[0], number), rows[last].Verdict)
	}
	s.add(chart{
		Name: "speed-by-processes", Title: "Speed against processes", measure: "IDs a second (log scale)" + whiskers,
		Caption: caption + noiseRemark(r.Method, r.Scaling),
		across:  "Processes (log scale)",
		plot:    logLines(axis{ticks: lines[0].at, label: whole[float64]}, short, lines...),
	}, &lookup{})
	return s
}
