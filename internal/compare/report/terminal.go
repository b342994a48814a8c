package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	pretty "github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/idalloc/idalloc/internal/compare"
)

const proseWidth = 100

// Terminal writes the report as plain text.
func Terminal(w io.Writer, r *compare.Result) error {
	d := compose(r)
	var out strings.Builder
	heading := func(title string) {
		fmt.Fprintf(&out, "%s\n%s\n", title, strings.Repeat("═", text.StringWidthWithoutEscSequences(title)))
	}
	heading(d.Title)
	writeFacts(&out, d.Setup)
	for _, warning := range d.Warnings {
		writeItem(&out, "Note:       ", warning)
	}
	for _, s := range d.Sections {
		out.WriteString("\n")
		heading(s.Title)
		writeItem(&out, "", s.Method)
		g, rest := s.Grid().split()
		fmt.Fprintf(&out, "\n%s\n\n", g.text())
		if len(rest.Header) > rest.FirstFigure {
			g = rest.fitted()
			fmt.Fprintf(&out, "%s\n\n", g.text())
		}
		for _, c := range s.Charts {
			writeItem(&out, "» ", c.Caption)
		}
		for _, note := range g.Notes {
			writeItem(&out, "· ", note)
		}
	}
	fmt.Fprintf(&out, "\n%s\n\n", d.Check)
	// The advice comes last, which is what a terminal shows when the run ends.
	heading("Advice")
	for _, p := range d.Advice.Picks {
		lead := p.When + ": " + p.Scheme + "."
		if p.RuledOut {
			lead += " RULED OUT at your rate."
		}
		writeItem(&out, "", lead)
		if p.Skipped != "" {
			writeItem(&out, "  ! ", p.Skipped)
		}
		for _, why := range p.Reasons {
			writeItem(&out, "  » ", why.Text)
		}
		writeItem(&out, "  · ", p.Mind)
		out.WriteString("\n")
	}
	writeItem(&out, "", d.Advice.Lead)
	fmt.Fprintf(&out, "\n    %s\n\n", d.Advice.SQL)
	var costs []fact
	for _, c := range d.Advice.Costs {
		costs = append(costs, c.fact)
	}
	writeFacts(&out, costs)
	out.WriteString("\n")
	writeItem(&out, "", d.Advice.Remark)
	_, err := io.WriteString(w, out.String())
	return err
}

func writeFacts(out *strings.Builder, facts []fact) {
	width := 0
	for _, f := range facts {
		width = max(width, len(f.Name+": "))
	}
	for _, f := range facts {
		writeItem(out, text.Pad(f.Name+":", width, ' '), f.Value)
	}
}

// writeItem wraps prose, and indents its later lines to clear the lead.
func writeItem(out *strings.Builder, lead, prose string) {
	indent := text.StringWidthWithoutEscSequences(lead)
	for line := range strings.SplitSeq(text.WrapSoft(prose, proseWidth-indent), "\n") {
		out.WriteString(lead + strings.TrimRight(line, " ") + "\n")
		lead = strings.Repeat(" ", indent)
	}
}

// writer lays out the grid, with spell turning each cell into text.
func (g grid) writer(spell func(column int, c cell) string) pretty.Writer {
	w := pretty.NewWriter()
	var header pretty.Row
	var configs []pretty.ColumnConfig
	for i, title := range g.Header {
		header = append(header, title)
		align := text.AlignRight
		if i == 0 {
			align = text.AlignLeft
		}
		configs = append(configs, pretty.ColumnConfig{Number: i + 1, Align: align, AlignHeader: align, VAlignHeader: text.VAlignBottom})
	}
	w.AppendHeader(header)
	w.SetColumnConfigs(configs)
	for _, cells := range g.Rows {
		var row pretty.Row
		for i, c := range cells {
			row = append(row, spell(i, c))
		}
		w.AppendRow(row)
	}
	return w
}

// split returns the leading columns that fit the terminal with their ranges, and the rest. Both name the rows.
func (g grid) split() (first, rest grid) {
	columns := func(from, to int) grid {
		part := grid{Header: slices.Concat(g.Header[:g.FirstFigure], g.Header[from:to]), Notes: g.Notes, FirstFigure: g.FirstFigure}
		for _, cells := range g.Rows {
			part.Rows = append(part.Rows, slices.Concat(cells[:g.FirstFigure], cells[from:to]))
		}
		return part
	}
	end := len(g.Header)
	for end > g.FirstFigure+1 && !columns(g.FirstFigure, end).fits() {
		end--
	}
	return columns(g.FirstFigure, end), columns(end, len(g.Header))
}

func (g grid) fits() bool { return text.LongestLineLen(g.text()) <= proseWidth }

// fitted gives up ranges, from the last column on, until the grid fits. A mark stands for each,
// so that a figure that varied never looks exact.
func (g grid) fitted() grid {
	dropped := false
	for i := len(g.Header) - 1; i >= g.FirstFigure && !g.fits(); i-- {
		for _, cells := range g.Rows {
			if cells[i].Range != "" {
				cells[i], dropped = cell{Value: "~" + cells[i].Value}, true
			}
		}
	}
	if dropped {
		g.Notes = append(g.Notes, "~ marks a median whose range does not fit here; --out and --json have it.")
	}
	return g
}

func (g grid) text() string {
	// Ranges are padded to one width in each column, so that the values line up.
	widths := make([]int, len(g.Header))
	for _, cells := range g.Rows {
		for i, c := range cells {
			widths[i] = max(widths[i], text.StringWidthWithoutEscSequences(strings.TrimPrefix(c.String(), c.Value)))
		}
	}
	w := g.writer(func(column int, c cell) string {
		return c.Value + text.Pad(strings.TrimPrefix(c.String(), c.Value), widths[column], ' ')
	})
	style := pretty.StyleLight
	style.Format.Header = text.FormatDefault
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	style.Options = pretty.Options{SeparateHeader: true}
	w.SetStyle(style)
	w.SuppressTrailingSpaces()
	return w.Render()
}

// Markdown is the grid as a Markdown table.
func (g grid) Markdown() string {
	titles := make([]string, len(g.Header))
	for i, title := range g.Header {
		titles[i] = oneLine(title)
	}
	g.Header = titles
	return g.writer(func(_ int, c cell) string { return c.String() }).RenderMarkdown()
}
