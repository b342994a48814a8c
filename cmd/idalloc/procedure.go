package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

func newProcedureCommand() *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use:   "procedure",
		Short: "Create the stored procedure id_reserve, for writers that have only SQL",
		Long: "Create the stored procedure id_reserve, which does in SQL what `next --range` does:\n" +
			"CALL id_reserve('orders', 500, @first, @last). It needs MySQL or MariaDB.",
		Example: "  idalloc procedure --dsn 'admin:secret@tcp(db:3306)/ids'\n  idalloc procedure --print > id_reserve.sql",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if printOnly {
				return printProcedure(cmd)
			}
			return createProcedure(cmd)
		},
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the SQL, for the mysql client, and change nothing")
	return cmd
}

func printProcedure(cmd *cobra.Command) error {
	if wantsJSON(cmd) {
		return printJSON(cmd, map[string]string{"sql": mysqlstore.Procedure()})
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "DELIMITER //\n%s//\nDELIMITER ;\n", mysqlstore.Procedure())
	return err
}

func createProcedure(cmd *cobra.Command) error {
	target, err := targetOf(cmd)
	if err != nil {
		return err
	}
	if target.MySQL == nil {
		return usagef("SQLite has no stored procedures: give a MySQL database with --dsn, or use `idalloc next --range`")
	}
	return onTarget(target, func(db *admindb.DB) error {
		created, err := mysqlstore.CreateProcedure(cmd.Context(), db.Store)
		switch {
		case err != nil:
			return err
		case wantsJSON(cmd):
			return printJSON(cmd, map[string]bool{"created": created})
		case created:
			printNotes(cmd, []string{"created id_reserve: CALL id_reserve('NAME', COUNT, @first, @last)"})
		default:
			printNotes(cmd, []string{"id_reserve exists already, and was left as it is"})
		}
		return nil
	})
}
