package main

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
)

func newAdvanceCommand() *cobra.Command {
	var move admin.Move
	var past *tableFlags
	by := count{max: math.MaxInt64}
	cmd := &cobra.Command{
		Use:     "advance NAME",
		Short:   "Move a sequence on, never back",
		Long:    "Move a sequence on, staying on its increment. One that is that far already is left as it is.",
		Example: "  idalloc advance orders --to 5000000\n  idalloc advance orders --past orders.id --discard --yes",
		Args:    validName,
		RunE: func(cmd *cobra.Command, args []string) error {
			move.By = by.value
			if err := past.refuseServersAlone(); err != nil {
				return err
			}
			return past.withServers(cmd, func(db *admindb.DB, servers *columns.Servers) (err error) {
				if move.Past, err = past.find(cmd, servers); err != nil {
					return err
				}
				notes, err := admin.Advance(cmd.Context(), db, servers, args[0], move, confirmation(cmd))
				if err != nil {
					return err
				}
				return printChanged(cmd, db, args[0], notes)
			})
		},
	}
	cmd.Flags().Var(numberFlag(&move.To), "to", "go on at this number")
	cmd.Flags().Var(&by, "by", "skip this many numbers")
	past = addTableFlags(cmd, "past", "go on beyond the IDs in this column, leaving fallback IDs aside, and remember it")
	cmd.Flags().BoolVar(&move.Discard, "discard", false, "have running processes drop their buffered numbers, within a minute")
	cmd.MarkFlagsMutuallyExclusive("to", "by", "past")
	cmd.MarkFlagsOneRequired("to", "by", "past", "discard")
	addYesFlag(cmd)
	return cmd
}
