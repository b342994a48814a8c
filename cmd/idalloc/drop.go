package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
)

func newDropCommand() *cobra.Command {
	var forget bool
	cmd := &cobra.Command{
		Use:   "drop NAME",
		Short: "Remove a sequence",
		Long: "Remove a sequence. Running processes stop serving it within a minute. Its counter is kept, so a new\n" +
			"sequence of that name goes on from there, unless it is given a start.",
		Example: "  idalloc drop scratch --yes\n  idalloc drop scratch --forget --yes",
		Args:    validName,
		RunE: func(cmd *cobra.Command, args []string) error {
			return withStore(cmd, func(db *admindb.DB) error {
				drop := admin.Drop
				if forget {
					drop = admin.Forget
				}
				last, err := drop(cmd.Context(), db, args[0], confirmation(cmd))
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
	cmd.Flags().BoolVar(&forget, "forget", false, "remove the counter too, also of a sequence that was dropped before; a new one of that name can then repeat its IDs")
	addYesFlag(cmd)
	return cmd
}
