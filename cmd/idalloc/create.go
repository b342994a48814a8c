package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
)

func newCreateCommand() *cobra.Command {
	var change admin.Change
	var tables *tableFlags
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Add a sequence",
		Long: "Add a sequence, and idalloc's tables if they are missing. Without flags it counts up from 1,\n" +
			"keeps an hour of numbers in memory, and serves snowflake53 IDs in an outage that outlasts those. A small range gets smaller segments.",
		Example: "  idalloc create orders\n  idalloc create invoices --start 100000 --max-value 999999\n  idalloc create users --table users.id",
		Args:    validName,
		RunE: func(cmd *cobra.Command, args []string) error {
			name := args[0]
			if _, err := change.NewRecord(name); err != nil {
				return usageError{err}
			}
			if err := tables.refuseServersAlone(); err != nil {
				return err
			}
			target, err := targetOf(cmd)
			if err == nil && target.MySQL == nil {
				err = migrateIfNeeded(cmd, target) // a file must exist to be opened
			}
			if err != nil {
				return err
			}
			return tables.onTarget(cmd, target, func(db *admindb.DB, servers *columns.Servers) (err error) {
				if change.Columns, err = tables.find(cmd, servers); err != nil {
					return err
				}
				if err := migrateIfNeeded(cmd, target); err != nil {
					return err
				}
				notes, err := admin.Create(cmd.Context(), db, servers, name, change)
				if err != nil {
					return err
				}
				return printChanged(cmd, db, name, append([]string{fmt.Sprintf("created %q", name)}, notes...))
			})
		},
	}
	cmd.Flags().Var(numberFlag(&change.Start), "start", "first number (default --min-value or 1; when descending, --max-value or -1)")
	addChangeFlags(cmd, &change)
	tables = addTableFlags(cmd, "table", "remember this column, fit the sequence to it and start beyond its rows")
	return cmd
}

// printChanged prints the notes and, with --json, the sequence as it now is.
func printChanged(cmd *cobra.Command, db *admindb.DB, name string, notes []string) error {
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
