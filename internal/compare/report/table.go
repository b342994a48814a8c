package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/compare"
)

// column shows one metric, or with none the verdict.
type column struct {
	metric compare.Metric
	// title breaks at its newline in the terminal.
	title  string
	format func(float64) string
	// asRange shows the least and the most, where the samples are different cases and not repeats.
	asRange bool
}

// table is one experiment's rows, and the columns worth showing of them.
type table struct {
	// name is that of its CSV file and of its field in the JSON.
	name      string
	rows      compare.Rows
	columns   []column
	byProcess bool
	// noStep leaves out that column, and puts a step into its row's name.
	noStep bool
}

// cell is a figure as text: its median, and the range of its runs if they varied.
type cell struct{ Value, Range string }

// String gives the value with its range.
func (c cell) String() string {
	if c.Range == "" {
		return c.Value
	}
	return c.Value + " (" + c.Range + ")"
}

func ranged(figure compare.Figure, format func(float64) string) string {
	return column{format: format}.cell(figure).String()
}

// grid is a table as text, ready for any medium.
type grid struct {
	Header []string
	Rows   [][]cell
	Notes  []string
	// FirstFigure is the first column that holds figures.
	FirstFigure int
}

const (
	missingMark   = "n/a"
	disturbedMark = " *"
	// leastRange is the narrowest range, as a share, that is worth the room that it takes.
	leastRange = 0.01
)

func (c column) cell(figure compare.Figure) cell {
	if figure.Missing != "" {
		return cell{Value: missingMark}
	}
	least, most := c.format(figure.Min), c.format(figure.Max)
	if c.asRange && least != most {
		return cell{Value: least + " to " + most}
	}
	text := cell{Value: c.format(figure.Median)}
	if least != most && figure.Max > figure.Min*(1+leastRange) {
		text.Range = least + " to " + most
	}
	return text
}

func (t table) grid() grid {
	g := grid{Header: []string{"Contender", "Step"}}
	if t.noStep {
		g.Header = g.Header[:1]
	}
	if t.byProcess {
		g.Header = append(g.Header, "Processes")
	}
	g.FirstFigure = len(g.Header)
	for _, c := range t.columns {
		g.Header = append(g.Header, c.title)
	}
	var others int64
	for _, row := range t.rows {
		cells := []cell{{Value: row.Title + rateOf(row)}, {}}
		if t.noStep {
			cells = []cell{{Value: label(row)}}
		} else if row.Step > 0 {
			cells[1].Value = whole(row.Step)
		}
		if row.OtherStatements > 0 {
			cells[0].Value += disturbedMark
			others += row.OtherStatements
		}
		if t.byProcess {
			cells = append(cells, cell{Value: whole(row.Processes)})
		}
		for _, c := range t.columns {
			if c.metric == "" {
				cells = append(cells, cell{Value: string(row.Verdict)})
			} else {
				cells = append(cells, c.cell(row.Figures[c.metric]))
			}
		}
		g.Rows = append(g.Rows, cells)
		if duplicates, _ := row.Value(compare.Duplicates); duplicates > 0 {
			g.Notes = append(g.Notes, fmt.Sprintf("DUPLICATES: %s repeated %s IDs.", label(row), whole(duplicates)))
		}
	}
	g.Notes = append(g.Notes, t.missing()...)
	if others > 0 {
		g.Notes = append(g.Notes, fmt.Sprintf("Other clients ran at least %s statements during the rows marked *. "+
			"The counters are the whole server's, so those rows read too high.", whole(others)))
	}
	return g
}

// missing gives each reason for a missing figure once, with the columns that it affects.
func (t table) missing() []string {
	var reasons []string
	affected := map[string][]string{}
	for _, c := range t.columns {
		for _, row := range t.rows {
			reason, title := row.Figures[c.metric].Missing, oneLine(c.title)
			if reason == "" || slices.Contains(affected[reason], title) {
				continue
			}
			if affected[reason] == nil {
				reasons = append(reasons, reason)
			}
			affected[reason] = append(affected[reason], title)
		}
	}
	notes := make([]string, len(reasons))
	for i, reason := range reasons {
		notes[i] = fmt.Sprintf("%s (%s): %s.", missingMark, strings.Join(affected[reason], "; "), reason)
	}
	return notes
}

func oneLine(title string) string { return strings.ReplaceAll(title, "\n", " ") }

// label names a row outside its table.
func label(row compare.Row) string {
	if row.Stepped {
		return strings.TrimSuffix(row.Title, ", two buffers") + ", step " + whole(row.Step)
	}
	return row.Title + rateOf(row)
}

func rateOf(row compare.Row) string {
	if row.Rate == 0 {
		return ""
	}
	return ", " + short(float64(row.Rate)) + "/s"
}
