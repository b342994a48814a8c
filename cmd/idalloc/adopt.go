package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

func newAdoptCommand() *cobra.Command {
	var (
		column   *sqlstore.Column
		fallback *sequence.Fallback
		dryRun   bool
	)
	room := count{max: math.MaxInt64}
	cmd := &cobra.Command{
		Use:   "adopt NAME --table TABLE.COLUMN",
		Short: "Take over from AUTO_INCREMENT while its writers still run",
		Long: "Take over from a column's AUTO_INCREMENT. It raises the table's counter and gives the sequence the numbers\n" +
			"that were jumped over, so that writers of both kinds can run side by side. Then it prints the remaining steps.",
		Example: "  idalloc adopt orders --table orders.id --dry-run\n  idalloc adopt orders --table orders.id",
		Args:    validName,
		RunE: func(cmd *cobra.Command, args []string) error {
			if room.value == 1 {
				return usagef("--room is 1: set aside 2 numbers or more")
			}
			target, err := targetOf(cmd)
			if err != nil {
				return err
			}
			if target.MySQL == nil {
				return usagef("adopt works on MySQL: give the table's database with --dsn")
			}
			adoption := admin.Adoption{Name: args[0], Column: *column, Room: room.value, Fallback: *fallback, DryRun: dryRun}
			return onTarget(target, func(db *sqlstore.Store) error {
				adopted, err := admin.Adopt(cmd.Context(), db, adoption, func() error { return migrateIfNeeded(cmd, target) })
				if err != nil {
					return err
				}
				return printAdopted(cmd, adopted, dryRun)
			})
		},
	}
	cmd.Flags().Var(columnFlag(&column), "table", "the AUTO_INCREMENT column")
	cmd.Flags().Var(&room, "room", "numbers to set aside for the sequence (default 1,000,000,000, or half of what the column has left)")
	addMovingInFlags(cmd, &dryRun, &fallback)
	cobra.CheckErr(cmd.MarkFlagRequired("table"))
	return cmd
}

func printAdopted(cmd *cobra.Command, a admin.Adopted, dryRun bool) error {
	if dryRun {
		printNotes(cmd, []string{"dry run, nothing was changed"})
	} else if a.Action == admin.Unchanged {
		printNotes(cmd, []string{"adopted before, so nothing was changed"})
	}
	steps, wayBack := a.Steps(), a.WayBack()
	if wantsJSON(cmd) {
		return printJSON(cmd, struct {
			movedIn
			AutoIncrement int64    `json:"auto_increment,string,omitempty"`
			Steps         []string `json:"steps"`
			WayBack       string   `json:"way_back"`
		}{movedIn{a.Action, statusOf(a.Record)}, a.AutoIncrement, steps, wayBack})
	}
	out := cmd.OutOrStdout()
	switch {
	case a.AutoIncrement == 0:
		fmt.Fprintf(out, "%q goes on at %d, and %s has no AUTO_INCREMENT.\n", a.Record.Name, a.Record.MaxID, a.Column)
	case !a.SideBySide():
		fmt.Fprintf(out, "%q goes on at %d. No writer may leave %s to AUTO_INCREMENT any more.\n", a.Record.Name, a.Record.MaxID, a.Column)
	default:
		fmt.Fprintf(out, "%q hands out %d to %d. Writers that leave %s to AUTO_INCREMENT go on at %d.\n",
			a.Record.Name, a.Record.MaxID, a.Record.MaxValue.Int64, a.Column, a.AutoIncrement)
	}
	fmt.Fprint(out, "\nRemaining steps:\n")
	for i, step := range steps {
		fmt.Fprintf(out, "%3d. %s\n", i+1, step)
	}
	_, err := fmt.Fprintf(out, "\nThe way back: %s\n", wayBack)
	return err
}
