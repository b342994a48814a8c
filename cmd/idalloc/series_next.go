package main

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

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
			next := func() (string, error) { return series.NextAt(cmd.Context(), date) }
			return printTexts(cmd, n.value, next, func(number string) numberLine { return numberLine{number} })
		},
	}
	cmd.Flags().VarP(&n, "count", "n", "how many numbers to print")
	cmd.Flags().StringVar(&at, "at", "now", "date the numbers at this `time`, in a past period or the next; without a zone it is in the series'")
	return cmd
}

type numberLine struct {
	Number string `json:"number"`
}
