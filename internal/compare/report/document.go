// Package report presents a comparison: in the terminal, as a web page, as Markdown and as CSV.
// All of them show the same document.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

type document struct {
	Title    string
	Setup    []fact
	Warnings []string
	Sections []section
	// Check is the verdict on duplicates.
	Check  string
	Advice advice
}

// whiskers ends the measure of a chart whose figures vary.
const whiskers = ". Whiskers span the runs"

type fact struct{ Name, Value string }

// section is one table with its method and charts.
type section struct {
	Title, Method string
	Charts        []chart
	// Remarks go under the table.
	Remarks []string
	table   table
}

// Anchor is the section's name in a link.
func (s section) Anchor() string { return s.table.name }

// Grid is the section's table as text.
func (s section) Grid() grid {
	g := s.table.grid()
	g.Notes = append(g.Notes, s.Remarks...)
	return g
}

// add adds a chart, unless the figures for its caption are missing.
func (s *section) add(c chart, facts *lookup) {
	if !facts.incomplete {
		c.Caption += facts.caveat()
		s.Charts = append(s.Charts, c)
	}
}

func compose(r *compare.Result) document {
	d := document{
		Title:    "What IDs cost on " + r.Server.String(),
		Setup:    setup(r),
		Warnings: warnings(r),
		Check:    fmt.Sprintf("Each run was checked for duplicates: %s among %s IDs.", whole(r.Checked.Duplicates), whole(r.Checked.IDs)),
	}
	for _, part := range []struct {
		rows  compare.Rows
		write func(*compare.Result) section
	}{
		{r.Pressure, pressure}, {r.Scaling, scaling}, {r.Latency, latency},
		{r.Inserts, inserts}, {r.Indexes, indexes}, {r.SmallPool, smallPool}, {r.Shards, shards},
		{r.Price, price}, {r.Order, order}, {r.Outage, outages},
	} {
		if len(part.rows) > 0 {
			d.Sections = append(d.Sections, part.write(r))
		}
	}
	d.Advice = advise(r, d.Sections)
	return d
}

func setup(r *compare.Result) []fact {
	server := r.Server.String()
	if r.Server.BufferPoolBytes > 0 {
		server += ", buffer pool " + mebibytes(float64(r.Server.BufferPoolBytes))
	}
	return []fact{
		{"Command", command(r)},
		{"Server", server},
		{"Durability", r.Server.Durability},
		{"Client", r.Client},
		{"Run", r.Started.Format("2006-01-02 15:04 MST") + ", " + whole(r.Seconds) + " s"},
		{"Figures", "the median of the runs. In brackets are the lowest and the highest run, unless they are within " + percent(100*leastRange)},
		{"Verdicts", verdictRule(r.Method)},
	}
}

// command spells the flags that differ from their defaults. It leaves out the DSNs.
func command(r *compare.Result) string {
	o := r.Options
	defaults := compare.Defaults(o.Quick)
	text := "idalloc compare"
	for _, flag := range []struct {
		given bool
		text  string
	}{
		{o.Quick, "--quick"},
		{len(o.Only) > 0, "--only " + strings.Join(o.Only, ",")},
		{o.Rate != defaults.Rate, fmt.Sprint("--rate ", o.Rate)},
		{o.Processes != defaults.Processes, fmt.Sprint("--processes ", o.Processes)},
		{o.Outage != defaults.Outage, fmt.Sprint("--outage ", o.Outage)},
		{o.RTT != defaults.RTT, fmt.Sprint("--rtt ", o.RTT)},
		{o.Rows != defaults.Rows, fmt.Sprint("--rows ", o.Rows)},
		{o.AllowSetGlobal, "--allow-set-global"},
		{r.SmallPoolServer != nil, "--small-pool-dsn …"},
	} {
		if flag.given {
			text += " " + flag.text
		}
	}
	return text
}

func warnings(r *compare.Result) []string {
	var all []string
	if r.Server.Engine == scratch.SQLite {
		all = append(all, "This is SQLite in a temporary file, with no server and no network. It says nothing of your MySQL: give --dsn for that.")
	}
	if r.Options.Quick {
		all = append(all, "With --quick, runs are few and short, so more timings are too noisy to tell. Leave it out before you decide on speed.")
	}
	if only := r.Options.Only; len(only) > 0 {
		if rest := slices.DeleteFunc(slices.Clone(compare.Experiments), func(name string) bool { return slices.Contains(only, name) }); len(rest) > 0 {
			all = append(all, "These experiments were skipped, so the advice has no reasons from them: "+strings.Join(rest, ", ")+".")
		}
	}
	if !r.Server.Durable {
		all = append(all, "This server does not flush each commit, so IDs made in the database look cheaper than they are on one that does.")
	}
	if r.Method.Processes < r.Options.Processes {
		all = append(all, fmt.Sprintf("The experiments simulate %s. The advice is for all %s.", processes(r.Method.Processes), whole(r.Options.Processes)))
	}
	tables := r.Server.Leftovers
	if r.SmallPoolServer != nil {
		tables = slices.Concat(tables, r.SmallPoolServer.Leftovers)
	}
	if len(tables) > 0 {
		all = append(all, "These scratch tables belong to another run. If none is going on, it was killed and they can be dropped: "+strings.Join(tables, ", ")+".")
	}
	return all
}

// figures returns a metric of each row.
func figures(rows compare.Rows, metric compare.Metric) []compare.Figure {
	all := make([]compare.Figure, len(rows))
	for i, row := range rows {
		all[i] = row.Figures[metric]
	}
	return all
}

// highest returns the largest value of a metric in any run.
func highest(rows compare.Rows, metric compare.Metric) (most float64) {
	for _, row := range rows {
		most = max(most, row.Figures[metric].Max)
	}
	return most
}

func labels(rows compare.Rows, name func(compare.Row) string) []string {
	all := make([]string, len(rows))
	for i, row := range rows {
		all[i] = name(row)
	}
	return all
}
