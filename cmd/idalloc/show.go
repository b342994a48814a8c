package main

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/admin/doctor"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

func newShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show NAME",
		Short:   "Show a sequence's definition and where it stands",
		Example: "  idalloc show orders",
		Args:    validName,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withStore(cmd, func(db *admindb.DB) error {
				record, err := db.Record(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				sources, err := columns.Remembered(cmd.Context(), db, db.DB(), record)
				if _, denied := errors.AsType[*store.SetupError](err); err != nil && !denied {
					return err
				}
				status := statusOf(record)
				for _, source := range sources {
					status.Columns = append(status.Columns, fmt.Sprintf("%s (%s)", source, source.Type))
				}
				if detail, remedy, small := doctor.SmallGap(record.Row); small {
					status.Warnings = append(status.Warnings, detail+": "+remedy)
				}
				if wantsJSON(cmd) {
					return printJSON(cmd, status)
				}
				printStatus(cmd, record, status)
				return nil
			})
		},
	}
}

func printStatus(cmd *cobra.Command, record sequence.Record, s sequenceStatus) {
	number := func(value *int64) string {
		if value == nil {
			return "none"
		}
		return strconv.FormatInt(*value, 10)
	}
	gap := number(s.FailoverGap)
	if s.FailoverGap == nil && record.Validate() == nil {
		gap = fmt.Sprintf("%d (the default)", record.Gap())
	}
	out := newTable(cmd.OutOrStdout(), nil)
	out.AppendRows([]table.Row{
		{"biz_tag", printable(s.Name)},
		{"kind", s.Kind},
		{"max_id", fmt.Sprintf("%d (the first number not yet reserved)", s.MaxID)},
		{"used", fmt.Sprintf("%s, with %d numbers left", s.usedText(), s.NumbersLeft)},
		{"segment", fmt.Sprintf("%s (step %d, max_step %d)", s.segmentText(), s.Step, s.MaxStep)},
		{"cover", sequence.FormatCover(s.Cover)},
		{"increment_by", s.IncrementBy},
		{"min_value", number(s.MinValue)},
		{"max_value", number(s.MaxValue)},
		{"cycle", s.Cycle},
		{"fallback", s.fallbackText()},
		{"failover_gap", gap},
		{"description", printable(s.Description)},
		{"update_time", s.UpdateTime.Format(time.RFC3339)},
	})
	if s.ColumnMin != nil && s.ColumnMax != nil {
		out.AppendRow(table.Row{"columns", fmt.Sprintf("hold %d to %d", *s.ColumnMin, *s.ColumnMax)})
	}
	for _, column := range s.Columns {
		out.AppendRow(table.Row{"", printable(column)})
	}
	out.Render()
	for _, warning := range s.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}
