package main

import (
	"fmt"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/audit"
)

func newGaplessCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gapless",
		Short:   "Look at the counters of the Go package gapless",
		Example: "  idalloc gapless list",
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "list [NAME]",
		Short: "List the numbers that each counter has issued, by scope and period",
		Long: "List the first and last number that each gapless counter has issued, by scope and period. Each number between\n" +
			"them should be on exactly one document. It takes no lock, and needs only SELECT on id_gapless.",
		Example: "  idalloc gapless list\n  idalloc gapless list invoices --json",
		Args:    cobra.MaximumNArgs(1),
		RunE:    listGapless,
	})
	return cmd
}

func listGapless(cmd *cobra.Command, args []string) error {
	var name string
	if len(args) > 0 {
		name = args[0]
	}
	target, err := targetOf(cmd)
	if err != nil {
		return err
	}
	// A database of documents may have none of idalloc's other tables.
	return onTarget(target, func(db *admindb.DB) error {
		periods, err := audit.Gapless(cmd.Context(), db, name)
		switch {
		case err != nil:
			return err
		case len(periods) == 0 && name != "":
			return fmt.Errorf("gapless counter %q has issued nothing here: check the name with `idalloc gapless list`", name)
		case wantsJSON(cmd):
			return printJSON(cmd, periods)
		case len(periods) == 0:
			printNotes(cmd, []string{"No gapless counter has issued a number in this database."})
			return nil
		}
		out := newTable(cmd.OutOrStdout(), table.Row{"name", "scope", "period", "first", "last", "count"})
		for _, p := range periods {
			first, last := fmt.Sprint(p.First), fmt.Sprint(p.Last)
			if p.Count == 0 {
				first, last = "", ""
			}
			out.AppendRow(table.Row{printable(p.Name), printable(p.Scope), printable(p.Period), first, last, p.Count})
		}
		out.Render()
		return nil
	})
}
