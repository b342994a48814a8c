package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/idtext"
)

// maxSeriesCount is far above what people read, and keeps a slip of the finger from using up much more.
const maxSeriesCount = 10_000_000

func newSeriesNextCommand() *cobra.Command {
	n := count{value: 1, max: maxSeriesCount}
	var at string
	cmd := &cobra.Command{
		Use:     "next NAME",
		Short:   "Print a series' next numbers",
		Long:    "Print a series' next numbers, one a line and all of one date. It reserves exactly as many as it prints.",
		Example: "  idalloc series next so -n 5\n  idalloc series next so --at 2026-02-14",
		Args:    validSeriesName,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			target, err := targetOf(cmd)
			if err != nil {
				return err
			}
			ids, err := target.Allocator(cmd.Context(), logTo(cmd, slog.LevelWarn),
				func(s *settings.Settings) { s.Exactly, s.NoLease = n.value, true })
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, ids.Close()) }()
			series, err := ids.Series(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			date, err := idtext.ParseTimeOrDay(at, series.Zone())
			if err != nil {
				return usageError{err}
			}
			return printNumbers(cmd, series, date, n.value)
		},
	}
	cmd.Flags().VarP(&n, "count", "n", "how many numbers to print")
	cmd.Flags().StringVar(&at, "at", "now", "date the numbers at this `time`, in a past period or the next; without a zone it is in the series'")
	return cmd
}

// printNumbers prints n numbers, bare or as {"number":"…"}, or those that come before an error.
func printNumbers(cmd *cobra.Command, series *allocator.Series, date time.Time, n int64) (err error) {
	ctx, asJSON := cmd.Context(), wantsJSON(cmd)
	out := bufio.NewWriter(cmd.OutOrStdout())
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for ; n > 0 && err == nil && ctx.Err() == nil; n-- {
		var number string
		if number, err = series.NextAt(ctx, date); err != nil {
			break
		} else if asJSON {
			err = encoder.Encode(map[string]string{"number": number})
		} else {
			_, err = fmt.Fprintln(out, number)
		}
	}
	return cmp.Or(err, out.Flush(), ctx.Err())
}
