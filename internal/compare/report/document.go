// Package report presents a comparison: in the terminal, as a web page, as Markdown and as CSV.
// All of them show the same document.
package report

import (
	"fmt"
	"math"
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

type fact struct{ Name, Value string }

// section is one table with its method and charts.
type section struct {
	Title, Method string
	Charts        []chart
	// Topic, if set, lists the section at the top of the page, with its first caption.
	Topic string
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
	if facts.incomplete {
		return
	}
	if c.height == 0 {
		c.height = chartHeight
	}
	s.Charts = append(s.Charts, c)
}

func compose(r *compare.Result) document {
	d := document{
		Title:    "What IDs cost on " + r.Server.String(),
		Setup:    setup(r),
		Warnings: warnings(r),
		Check:    fmt.Sprintf("Each run was checked for duplicates: %s among %s IDs.", whole(r.Checked.Duplicates), whole(r.Checked.IDs)),
		Advice:   advise(r),
	}
	for _, part := range []struct {
		rows  compare.Rows
		write func(*compare.Result) section
	}{
		{r.Pressure, pressure}, {r.Scaling, scaling}, {r.Latency, latency},
		{r.Inserts, inserts}, {r.Indexes, indexes}, {r.Price, price}, {r.Outage, outages},
	} {
		if len(part.rows) > 0 {
			d.Sections = append(d.Sections, part.write(r))
		}
	}
	return d
}

func setup(r *compare.Result) []fact {
	server := r.Server.String()
	if r.Server.BufferPoolBytes > 0 {
		server += ", buffer pool " + mebibytes(float64(r.Server.BufferPoolBytes))
	}
	figures := fmt.Sprintf("median of %d runs in shuffled order, each after a warm-up; ± is half their range, as a share of its middle. "+
		"Differences within it mean nothing", r.Method.Repeats)
	if r.Method.Repeats == 1 {
		figures = "one short run each after a warm-up, so no spread is shown"
	}
	return []fact{
		{"Command", command(r.Options)},
		{"Server", server},
		{"Durability", r.Server.Durability},
		{"Client", r.Client},
		{"Run", r.Started.Format("2006-01-02 15:04 MST") + ", " + whole(r.Seconds) + " s"},
		{"Figures", figures},
	}
}

// command spells the flags that differ from their defaults. It leaves out the DSN.
func command(o compare.Options) string {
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
	if !r.Server.Durable {
		all = append(all, "This server does not flush each commit, so IDs made in the database look cheaper than they are on one that does.")
	}
	if r.Method.Processes < r.Options.Processes {
		all = append(all, fmt.Sprintf("The experiments simulate %s. The advice is for all %s.", processes(r.Method.Processes), whole(r.Options.Processes)))
	}
	if tables := r.Server.Leftovers; len(tables) > 0 {
		all = append(all, "These scratch tables belong to another run. If none is going on, it was killed and they can be dropped: "+strings.Join(tables, ", ")+".")
	}
	return all
}

// values returns a metric of each row, with NaN where it is missing.
func values(rows compare.Rows, metric compare.Metric) []float64 {
	all := make([]float64, len(rows))
	for i, row := range rows {
		var ok bool
		if all[i], ok = row.Value(metric); !ok {
			all[i] = math.NaN()
		}
	}
	return all
}

func labels(rows compare.Rows, name func(compare.Row) string) []string {
	all := make([]string, len(rows))
	for i, row := range rows {
		all[i] = name(row)
	}
	return all
}

func stepOf(row compare.Row) string { return whole(row.Step) }
