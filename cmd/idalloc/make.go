package main

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/idtext"
)

type makeFlags struct {
	layoutFlags
	time, zone       string
	worker, sequence *int64
	count            count
	period           bool
	column           string
}

func newMakeCommand() *cobra.Command {
	flags := makeFlags{count: count{value: 1, max: idtext.MaxSeries}}
	cmd := &cobra.Command{
		Use:   "make (--time TIME | --range FROM TO)",
		Short: "Make the IDs of a given time, or the SQL that finds a period's",
		Long: "Make IDs by hand, for data repair. A time is RFC 3339, a SQL datetime, a date, Unix milliseconds or now.\n\n" +
			"The worker defaults to 0, which no process leases. Nothing is recorded, so the same command gives the same IDs:\n" +
			"start a second repair at another time, or at the sequence after the first one's last.\n\n" +
			"--range prints a condition for the IDs stamped from FROM up to, but not including, TO. It matches every worker,\n" +
			"type and method that you do not give.",
		Example: "  idalloc make --time '2026-03-01 14:30:00' --tz Asia/Shanghai -n 3\n" +
			"  idalloc make --layout vesta --type 1 --method 2 --time 1772366400000 --worker 7 --sequence 1\n" +
			"  idalloc make --range '2026-03-01 14:00' '2026-03-01 15:00' --column orders.id",
		RunE: flags.run,
	}
	flags.addTo(cmd, layoutHelp)
	cmd.Flags().StringVar(&flags.time, "time", "", "the `time` of the first ID")
	cmd.Flags().StringVar(&flags.zone, "tz", "UTC", "the `zone` of a time that has none: "+zoneHelp)
	cmd.Flags().Var(optionalNumber{&flags.worker}, "worker", "the worker field")
	cmd.Flags().Var(optionalNumber{&flags.sequence}, "sequence", "the first ID's sequence field")
	cmd.Flags().VarP(&flags.count, "count", "n", "how many IDs to print; a full tick goes on into the next")
	cmd.Flags().BoolVar(&flags.period, "range", false, "print the SQL condition for the period between the two arguments")
	cmd.Flags().StringVar(&flags.column, "column", "id", "the column's `name` in that condition")
	return cmd
}

func (f *makeFlags) run(cmd *cobra.Command, args []string) error {
	zone, err := idtext.ParseZone(f.zone)
	switch {
	case err != nil:
		return usageError{err}
	case f.period && len(args) != 2:
		return usagef("--range takes two times, FROM and TO, not %d: put quotes around a time with a space", len(args))
	case f.period:
		return f.printCondition(cmd, args[0], args[1], zone)
	case len(args) > 0:
		return usagef("unexpected %s: give a time with --time, in quotes if it has a space", idtext.Quote(args[0]))
	case !cmd.Flag("time").Changed:
		return usagef("give --time TIME, or --range FROM TO")
	}
	return f.printSeries(cmd, zone)
}

func (f *makeFlags) printSeries(cmd *cobra.Command, zone *time.Location) error {
	if err := refuseFlags(cmd, "goes with --range only", "column"); err != nil {
		return err
	}
	series := idtext.Series{Worker: orZero(f.worker), Sequence: orZero(f.sequence), Count: f.count.value}
	var err error
	if series.Layout, err = f.layout(); err != nil {
		return err
	}
	if series.Time, err = idtext.ParseTime(f.time, zone); err != nil {
		return usageError{err}
	}
	ids, err := series.IDs()
	if err != nil {
		return usageError{err}
	}
	pull, stop := iter.Pull(ids)
	defer stop()
	err = printIDs(cmd, series.Count, func(context.Context) (int64, error) {
		id, _ := pull()
		return id, nil
	})
	if next := series.At(series.Count); err == nil && series.At(series.Count-1).Time.After(series.At(0).Time) {
		fmt.Fprintf(cmd.ErrOrStderr(), "idalloc: these IDs fill more than one tick; the next free one is --time %s --sequence %d\n",
			next.Time.Format(idtext.TimeFormat), next.Sequence)
	}
	return err
}

func (f *makeFlags) printCondition(cmd *cobra.Command, from, to string, zone *time.Location) error {
	if err := refuseFlags(cmd, "cannot go with --range: leave it out", "time", "sequence", "count"); err != nil {
		return err
	}
	period := idtext.Period{Worker: f.worker, Constants: f.constants}
	var err error
	if period.Layout, err = f.layout(); err != nil {
		return err
	}
	if period.From, err = idtext.ParseTime(from, zone); err != nil {
		return usageError{err}
	}
	if period.To, err = idtext.ParseTime(to, zone); err != nil {
		return usageError{err}
	}
	condition, err := period.Condition(f.column)
	if err != nil {
		return usageError{err}
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, map[string]string{"condition": condition})
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), condition)
	return err
}
