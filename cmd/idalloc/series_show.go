package main

import (
	"fmt"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

// shownPeriods is how many periods `series show` prints without --json.
const shownPeriods = 7

type seriesStatus struct {
	series.Definition
	// Example is one of today's numbers.
	Example string         `json:"example,omitempty"`
	Problem string         `json:"problem,omitempty"`
	Periods []periodStatus `json:"periods,omitempty"`
}

type periodStatus struct {
	Period string `json:"period"`
	Row    string `json:"biz_tag"`
	MaxID  int64  `json:"max_id,string"`
}

func seriesStatusOf(d series.Definition, exampleNumber int64) seriesStatus {
	example, err := d.Example(time.Now(), exampleNumber)
	if err != nil {
		return seriesStatus{Definition: d, Problem: err.Error()}
	}
	return seriesStatus{Definition: d, Example: example}
}

func (s seriesStatus) warn(cmd *cobra.Command) {
	if s.Problem != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", s.Problem)
	}
}

func newSeriesListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the series",
		Example: "  idalloc series list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withStore(cmd, func(db *admindb.DB) error {
				all, err := db.AllSeries(cmd.Context())
				if err != nil {
					return err
				}
				statuses := make([]seriesStatus, len(all))
				for i, d := range all {
					statuses[i] = seriesStatusOf(d, 1)
				}
				if wantsJSON(cmd) {
					return printJSON(cmd, statuses)
				}
				printSeriesList(cmd, statuses)
				return nil
			})
		},
	}
}

func printSeriesList(cmd *cobra.Command, statuses []seriesStatus) {
	if len(statuses) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "There are no series: add one with `idalloc series create`.")
		return
	}
	out := newTable(cmd.OutOrStdout(), table.Row{"name", "format", "zone", "reset", "example"})
	for _, s := range statuses {
		out.AppendRow(table.Row{printable(s.Name), printable(s.Format), printable(s.Zone), s.Reset, s.Example})
		s.warn(cmd)
	}
	out.Render()
}

func newSeriesShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show NAME",
		Short:   "Show a series' definition and its latest periods",
		Long:    "Show a series' definition, and the rows of id_alloc that count its latest periods. With --json it shows them all.",
		Example: "  idalloc series show so",
		Args:    validSeriesName,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withStore(cmd, func(db *admindb.DB) error {
				d, err := db.Series(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				rows, err := db.Periods(cmd.Context(), d)
				if err != nil {
					return err
				}
				status := seriesStatusOf(d, 1)
				for _, row := range rows {
					_, period := series.SplitRowName(row.Name)
					status.Periods = append(status.Periods, periodStatus{period, row.Name, row.MaxID})
				}
				if wantsJSON(cmd) {
					return printJSON(cmd, status)
				}
				printSeries(cmd, status)
				return nil
			})
		},
	}
}

func printSeries(cmd *cobra.Command, s seriesStatus) {
	out := newTable(cmd.OutOrStdout(), nil)
	out.AppendRows([]table.Row{
		{"name", printable(s.Name)},
		{"format", printable(s.Format)},
		{"example", s.Example},
		{"zone", printable(s.Zone)},
		{"reset", s.Reset},
	})
	if s.YearStarts != "" {
		out.AppendRow(table.Row{"year_starts", printable(s.YearStarts)})
	}
	out.AppendRows([]table.Row{
		{"step", s.Step},
		{"max_step", s.MaxStep},
		{"failover_gap", s.FailoverGap},
		{"periods", len(s.Periods)},
	})
	out.Render()
	s.warn(cmd)
	if len(s.Periods) == 0 {
		return
	}
	fmt.Fprintln(cmd.OutOrStdout())
	out = newTable(cmd.OutOrStdout(), table.Row{"period", "max_id", "biz_tag"})
	for _, period := range s.Periods[:min(shownPeriods, len(s.Periods))] {
		out.AppendRow(table.Row{period.Period, period.MaxID, printable(period.Row)})
	}
	out.Render()
}
