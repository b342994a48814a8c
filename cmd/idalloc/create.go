package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

func newCreateCommand() *cobra.Command {
	var change admin.Change
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Add a sequence",
		Long: "Add a sequence, and idalloc's tables if they are missing. Without flags it counts up from 1,\n" +
			"in segments of 1,000 to 1,000,000, and serves snowflake IDs in an outage.",
		Example: "  idalloc create orders\n  idalloc create invoices --start 100000 --max-value 999999 --step 10 --max-step 100",
		Args:    validName,
		RunE: func(cmd *cobra.Command, args []string) error {
			record, err := change.NewRecord(args[0])
			if err != nil {
				return usageError{err}
			}
			return withTables(cmd, func(db *sqlstore.Store) error {
				notes, err := admin.Create(cmd.Context(), db, record)
				if err != nil {
					return err
				}
				return printChanged(cmd, db, record.Name, append([]string{fmt.Sprintf("created %q", record.Name)}, notes...))
			})
		},
	}
	cmd.Flags().Var(numberFlag(&change.Start), "start", "first number (default --min-value or 1; when descending, --max-value or -1)")
	addChangeFlags(cmd, &change)
	return cmd
}

// printChanged prints the notes and, with --json, the sequence as it now is.
func printChanged(cmd *cobra.Command, db *sqlstore.Store, name string, notes []string) error {
	printNotes(cmd, notes)
	if !wantsJSON(cmd) {
		return nil
	}
	record, err := db.Record(cmd.Context(), name)
	if err != nil {
		return err
	}
	return printJSON(cmd, statusOf(record))
}
