package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
)

func newAlterCommand() *cobra.Command {
	var change admin.Change
	var tables *tableFlags
	cmd := &cobra.Command{
		Use:   "alter NAME",
		Short: "Change a sequence's definition",
		Long:  "Change a sequence's definition. Running processes follow at their next reservation, or within a minute.",
		Example: "  idalloc alter orders --step 10000\n  idalloc alter orders --max-value none --fallback snowflake53\n" +
			"  idalloc alter orders --table orders.id\n  idalloc alter tickets --restart --start 1",
		Args: validName,
		RunE: func(cmd *cobra.Command, args []string) error {
			if change.Start != nil && !change.Restart {
				return usagef("--start goes with --restart; to skip ahead, use `idalloc advance --to`")
			}
			rereading := len(tables.patterns) > 0 || tables.servers.given() || len(tables.ignored) > 0
			if change == (admin.Change{}) && !rereading {
				return usagef("give something to change, such as --step")
			}
			if err := change.Check(args[0]); err != nil {
				return usageError{err}
			}
			if change.ForgetColumns {
				if err := tables.refuseServersAlone(); err != nil {
					return err
				}
			}
			return tables.withServers(cmd, func(db *admindb.DB, servers *columns.Servers) (err error) {
				if change.ForgetColumns {
					servers.ForgetSetAside()
				}
				if change.Columns, err = tables.find(cmd, servers); err == nil && change.Columns == nil && rereading {
					change.Columns, err = servers.RereadAll(cmd.Context(), args[0])
				}
				if err != nil {
					return err
				}
				notes, err := admin.Alter(cmd.Context(), db, servers, args[0], change, confirmation(cmd))
				if err != nil {
					return err
				}
				return printChanged(cmd, db, args[0], append([]string{fmt.Sprintf("altered %q", args[0])}, notes...))
			})
		},
	}
	addChangeFlags(cmd, &change)
	cmd.Flags().BoolVar(&change.Restart, "restart", false, "start over, which repeats IDs")
	cmd.Flags().Var(numberFlag(&change.Start), "start", "number at which to restart (default the minimum or 1; when descending, the maximum or -1)")
	tables = addTableFlags(cmd, "table", "remember this column, or read it again")
	cmd.Flags().BoolVar(&change.ForgetColumns, "forget-columns", false, "forget the remembered columns; those given with --table take their place")
	addYesFlag(cmd)
	return cmd
}
