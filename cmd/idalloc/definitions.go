package main

import (
	"bufio"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/definitions"
)

func newExportCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "export",
		Short:   "Print the definitions of sequences and series, for `apply`",
		Long:    "Print the definitions of all sequences and series as YAML. It has no positions, so drawing IDs does not change it.",
		Example: "  idalloc export > ids.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withStore(cmd, func(db *admindb.DB) error {
				file, err := definitions.Export(cmd.Context(), db)
				switch {
				case err != nil:
					return err
				case wantsJSON(cmd):
					return printJSON(cmd, file.JSON())
				}
				return file.Write(cmd.OutOrStdout())
			})
		},
	}
}

func newApplyCommand() *cobra.Command {
	var check bool
	cmd := &cobra.Command{
		Use:   "apply FILE",
		Short: "Create and alter sequences and series to match a file",
		Long: "Create and alter sequences and series to match a file as `export` writes it, all or nothing. It never lowers\n" +
			"a counter, and never drops what the file leaves out. With - as the file it reads stdin.",
		Example: "  idalloc apply ids.yaml\n  idalloc apply ids.yaml --check   # changes nothing, and exits 1 on drift",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one file, or - for stdin, not %d", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return apply(cmd, args[0], check) },
	}
	cmd.Flags().BoolVar(&check, "check", false, "say what would change, change nothing, and exit 1 if anything would")
	addYesFlag(cmd)
	return cmd
}

func apply(cmd *cobra.Command, path string, check bool) error {
	var wanted admin.Wanted
	err := readInput(cmd, path, func(r io.Reader) (err error) {
		wanted, err = definitions.Read(r)
		return err
	})
	if err != nil {
		return err
	}
	var plan *admin.Plan
	if check {
		err = withStore(cmd, func(db *admindb.DB) (err error) {
			plan, err = admin.PlanApply(cmd.Context(), db, wanted)
			return err
		})
	} else {
		err = withTables(cmd, func(db *admindb.DB) (err error) {
			plan, err = admin.Apply(cmd.Context(), db, wanted, confirmation(cmd))
			return err
		})
	}
	if err != nil {
		return err
	}
	return printPlan(cmd, plan, check)
}

func printPlan(cmd *cobra.Command, plan *admin.Plan, check bool) error {
	differences := definitions.Differences(plan)
	if wantsJSON(cmd) {
		if err := printJSON(cmd, differences); err != nil {
			return err
		}
	} else {
		out := bufio.NewWriter(cmd.OutOrStdout())
		for _, difference := range differences {
			fmt.Fprintln(out, difference)
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	printNotes(cmd, plan.Notes)
	switch {
	case len(differences) == 0:
		printNotes(cmd, []string{"the database matches the file"})
	case check:
		return fmt.Errorf("the database differs from the file (definitions: %d); nothing was changed", len(differences))
	}
	return nil
}
