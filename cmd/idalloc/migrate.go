package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
)

func newMigrateCommand() *cobra.Command {
	var printOnly, gaplessOnly, fromLeaf bool
	var leaf leafFlags
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Create or upgrade idalloc's tables",
		Example: "  idalloc migrate --dsn 'admin:secret@tcp(db:3306)/shop'\n  idalloc migrate --print > idalloc.sql\n" +
			"  idalloc migrate --from-leaf --dry-run",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case gaplessOnly:
				return printGaplessSchema(cmd)
			case fromLeaf:
				return migrateFromLeaf(cmd, leaf, printOnly)
			case leaf.dryRun || cmd.Flag("fallback").Changed || cmd.Flag("leaf-table").Changed || leaf.security != nil:
				return usagef("--dry-run, --fallback, --leaf-table and --view-security go with --from-leaf; --print shows the plain schema")
			case printOnly:
				return printSchema(cmd)
			}
			return migrate(cmd)
		},
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the SQL and change nothing; MySQL's unless the DSN is SQLite's")
	cmd.Flags().BoolVar(&fromLeaf, "from-leaf", false, "turn Leaf's table leaf_alloc into id_alloc, and leave a view for running Leaf servers")
	cmd.Flags().BoolVar(&gaplessOnly, "print-gapless", false, "print only the SQL of gapless counters, for a database that holds documents and no sequences")
	leaf.addTo(cmd)
	cmd.MarkFlagsMutuallyExclusive("print-gapless", "from-leaf")
	return cmd
}

func printSchema(cmd *cobra.Command) error {
	dialect := "mysql"
	if _, given := givenDSN(cmd); given {
		target, err := targetOf(cmd)
		if err != nil {
			return err
		}
		dialect = target.Dialect()
	}
	script, err := admindb.Script(dialect)
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, map[string]string{"sql": script})
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), script)
	return err
}

func migrate(cmd *cobra.Command) error {
	target, err := targetOf(cmd)
	if err != nil {
		return err
	}
	applied, err := target.Migrate(cmd.Context())
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, struct {
			Applied int `json:"applied"`
		}{applied})
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "The tables are up to date (migrations applied: %d).\n", applied)
	return nil
}
