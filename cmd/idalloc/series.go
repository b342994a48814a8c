package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

func newSeriesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "series",
		Short: "Numbers such as SO-20260301-000001, which start again each day, month or year",
		Long: "A series prints numbers in a format, and starts again at 1 each day, month or year. Its numbers are unique,\n" +
			"and have gaps. For invoice numbers without a gap, use the Go package gapless.",
		Example: "  idalloc series create so --format 'SO-{yyyy}{mm}{dd}-{n:6}' --tz Asia/Shanghai\n  idalloc series next so",
	}
	cmd.AddCommand(newSeriesCreateCommand(), newSeriesNextCommand(), newSeriesListCommand(), newSeriesShowCommand())
	return cmd
}

// validSeriesName accepts a series' name as the only argument.
func validSeriesName(cmd *cobra.Command, args []string) error {
	if err := oneName(cmd, args); err != nil {
		return err
	}
	return series.ValidateName(args[0])
}

func newSeriesCreateCommand() *cobra.Command {
	var d series.Definition
	step, maxStep := count{max: sequence.StepLimit}, count{max: sequence.StepLimit}
	gap, start := count{max: math.MaxInt64}, count{max: math.MaxInt64}
	cmd := &cobra.Command{
		Use:   "create NAME --format FORMAT",
		Short: "Add a series",
		Long: "Add a series, and idalloc's tables if they are missing. Its format, zone, reset and year's start never change.\n\n" +
			"A format is text with the fields {yyyy}, {yy}, {mm}, {dd}, and {n} or {n:6} for the number in six digits.\n" +
			"With --year-starts, {fyyyy} and {fy} are the year in which the fiscal year began, and {fyyyy+1} and {fy+1} the next.\n" +
			"The finest date field sets how often the number starts again.",
		Example: "  idalloc series create so --format 'SO-{yyyy}{mm}{dd}-{n:6}' --tz Asia/Shanghai\n" +
			"  idalloc series create inv --format 'INV/{fy}-{fy+1}/{n:5}' --year-starts 04-01 --tz Asia/Kolkata\n" +
			"  idalloc series create tickets --format 'T{yy}{mm}{dd}-{n:7}' --reset year --start 52000",
		Args: validSeriesName,
		RunE: func(cmd *cobra.Command, args []string) error {
			d.Name, d.Step, d.MaxStep, d.FailoverGap = args[0], step.value, maxStep.value, gap.value
			d.Zone = storedZone(d.Zone)
			d, err := d.CompleteNew()
			if err != nil {
				return usageError{err}
			}
			return withTables(cmd, func(db *admindb.DB) error {
				notes, err := admin.CreateSeries(cmd.Context(), db, d, start.value, time.Now())
				if err != nil {
					return err
				}
				status := seriesStatusOf(d, max(1, start.value))
				printNotes(cmd, append([]string{fmt.Sprintf("created series %q: numbers such as %s, %s", d.Name, status.Example, d.DescribeReset())}, notes...))
				if wantsJSON(cmd) {
					return printJSON(cmd, status)
				}
				return nil
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&d.Format, "format", "", "how numbers are printed, such as 'SO-{yyyy}{mm}{dd}-{n:6}'")
	flags.StringVar(&d.Zone, "tz", "UTC", "the `zone` in which days begin, such as Asia/Shanghai or +08:00")
	flags.StringVar((*string)(&d.Reset), "reset", "", "start again at 1 each `period`: day, month, year or never (default: the finest date field)")
	flags.StringVar(&d.YearStarts, "year-starts", "", "the fiscal year's first `day`, such as 04-01 for 1 April")
	flags.Var(&start, "start", "the current period's first number, if another system has used those below")
	flags.Var(&step, "step", "fewest numbers in one segment (default 10)")
	flags.Var(&maxStep, "max-step", "most numbers in one segment (default: a hundredth of the gap)")
	flags.Var(&gap, "failover-gap", "numbers to skip after a failover (default: a tenth of what the width holds)")
	_ = cmd.MarkFlagRequired("format") // fails only for a flag that does not exist
	return cmd
}

// storedZone spells an offset such as UTC+8 as id_series has it: +08:00. Other
// text stays as it is, for the definition to judge.
func storedZone(text string) string {
	text = strings.TrimSpace(text)
	zone, err := idtext.ParseZone(text)
	switch {
	case err != nil:
		return text
	case zone == time.UTC:
		return "UTC"
	case strings.ContainsAny(text, "+-") && !strings.Contains(text, "/"):
		return time.Now().In(zone).Format("-07:00")
	}
	return text
}
