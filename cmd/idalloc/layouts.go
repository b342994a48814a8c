package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/snowflake"
)

type layoutReport struct {
	Layout       string        `json:"layout"`
	Type         *int64        `json:"type,omitempty"`
	Definition   string        `json:"definition"`
	Fields       []fieldReport `json:"fields"`
	TickMillis   int64         `json:"tick_ms"`
	IDsPerSecond float64       `json:"ids_per_second"`
	Epoch        string        `json:"epoch"`
	End          string        `json:"end"`
}

type fieldReport struct {
	Name string `json:"name"`
	Bits int    `json:"bits"`
}

func newLayoutsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "layouts [LAYOUT...]",
		Short: "Show each layout's bits, rate and end date",
		Long: "Show the presets, or the layouts given. Fields run from the highest bits to the lowest; the rate is one worker's.\n\n" +
			"Wherever a layout is asked for you can define your own, as in the second example. The epoch is a date, an\n" +
			"RFC 3339 time or Unix milliseconds. The fields are time, sequence and, if wanted, worker, version, type,\n" +
			"method and fixed, in any order. The last four take a value, as in fixed:2=1.",
		Example: "  idalloc layouts\n  idalloc layouts epoch=2026-01-01,tick=10ms,time:38,worker:10,sequence:5",
		RunE: func(cmd *cobra.Command, args []string) error {
			layouts, err := layoutsToShow(args)
			if err != nil {
				return usageError{err}
			}
			if wantsJSON(cmd) {
				reports := make([]layoutReport, len(layouts))
				for i, layout := range layouts {
					reports[i] = reportLayout(layout)
				}
				return printJSON(cmd, reports)
			}
			printLayouts(cmd, layouts)
			return nil
		},
	}
}

// layoutsToShow lists both types of a layout whose type picks its widths.
func layoutsToShow(names []string) ([]*snowflake.Layout, error) {
	if len(names) == 0 {
		for _, preset := range snowflake.Presets() {
			names = append(names, preset.Name())
		}
	}
	var layouts []*snowflake.Layout
	for _, name := range names {
		layout, err := snowflake.ParseLayout(name)
		if err != nil {
			return nil, err
		}
		layouts = append(layouts, layout)
		if other, err := layout.With(snowflake.Type, 1); err == nil && other.Tick() != layout.Tick() {
			layouts = append(layouts, other)
		}
	}
	return layouts, nil
}

func idsPerSecond(layout *snowflake.Layout) float64 {
	sequence, _ := layout.Field(snowflake.Sequence)
	return float64(sequence.Max()+1) * 1000 / float64(layout.Tick().Milliseconds())
}

func reportLayout(layout *snowflake.Layout) layoutReport {
	report := layoutReport{
		Layout: layout.Name(), Definition: layout.String(),
		TickMillis: layout.Tick().Milliseconds(), IDsPerSecond: idsPerSecond(layout),
		Epoch: layout.Epoch().Format(idtext.TimeFormat), End: layout.End().Format(idtext.TimeFormat),
	}
	for _, field := range layout.Fields() {
		report.Fields = append(report.Fields, fieldReport{field.Kind.String(), field.Bits})
		if field.Kind == snowflake.Type {
			report.Type = &field.Value
		}
	}
	return report
}

func printLayouts(cmd *cobra.Command, layouts []*snowflake.Layout) {
	numbers := message.NewPrinter(language.English)
	out := newTable(cmd.OutOrStdout(), table.Row{"layout", "tick", "IDs a second", "epoch", "end", "fields"})
	for _, layout := range layouts {
		name := layout.Name()
		var fields []string
		for _, field := range layout.Fields() {
			fields = append(fields, field.String())
			if field.Kind == snowflake.Type {
				name += fmt.Sprintf(" --type %d", field.Value)
			}
		}
		out.AppendRow(table.Row{
			name, layout.Tick(), numbers.Sprint(number.Decimal(idsPerSecond(layout))),
			layout.Epoch().Format(time.DateOnly), layout.End().Format(time.DateOnly), strings.Join(fields, ","),
		})
	}
	out.Render()
}
