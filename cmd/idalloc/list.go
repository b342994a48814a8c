package main

import (
	"fmt"
	"slices"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

func newListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "List the sequences",
		Long:    "List the sequences, with the segment size and the fallback that are in force. The view id_alloc_status has the same.",
		Example: "  idalloc list\n  idalloc list --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withStore(cmd, func(db *admindb.DB) error {
				records, err := db.Records(cmd.Context())
				if err != nil {
					return err
				}
				all := len(records)
				if records = slices.DeleteFunc(records, func(r sequence.Record) bool { return series.IsPeriodRow(r.Name) }); len(records) < all {
					fmt.Fprintln(cmd.ErrOrStderr(), "The rows of series are left out: see `idalloc series list`.")
				}
				statuses := make([]sequenceStatus, len(records))
				for i, record := range records {
					statuses[i] = statusOf(record)
				}
				if wantsJSON(cmd) {
					return printJSON(cmd, statuses)
				}
				printList(cmd, statuses)
				return nil
			})
		},
	}
}

func printList(cmd *cobra.Command, statuses []sequenceStatus) {
	if len(statuses) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "There are no sequences: add one with `idalloc create`.")
		return
	}
	out := newTable(cmd.OutOrStdout(), table.Row{"biz_tag", "kind", "max_id", "segment", "used", "fallback"})
	// Most installations have only segments, and their table stays as short as it can be.
	byTime := slices.ContainsFunc(statuses, func(s sequenceStatus) bool { return s.Kind != sequence.KindSegments })
	out.SetColumnConfigs([]table.ColumnConfig{{Name: "kind", Hidden: !byTime}})
	var warnings []string
	for _, s := range statuses {
		out.AppendRow(table.Row{printable(s.Name), s.Kind, s.MaxID, s.segmentText(), s.usedText(), s.fallbackText()})
		for _, warning := range s.Warnings {
			warnings = append(warnings, fmt.Sprintf("warning: %q: %s", s.Name, warning))
		}
	}
	out.Render()
	printNotes(cmd, warnings)
}
