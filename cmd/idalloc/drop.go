package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
)

func newDropCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "drop NAME",
		Short:   "Remove a sequence",
		Long:    "Remove a sequence. Running processes stop serving it within a minute. A new one of that name can repeat its IDs.",
		Example: "  idalloc drop scratch --yes",
		Args:    validName,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withStore(cmd, func(db *admindb.DB) error {
				last, err := admin.Drop(cmd.Context(), db, args[0], confirmation(cmd))
				if err != nil {
					return err
				}
				fmt.Fprintf(cmd.ErrOrStderr(), "dropped %q, whose next number was %d\n", last.Name, last.MaxID)
				if wantsJSON(cmd) {
					return printJSON(cmd, statusOf(last))
				}
				return nil
			})
		},
	}
	addYesFlag(cmd)
	return cmd
}
