package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

func newMigrateCommand() *cobra.Command {
	var printOnly, fromLeaf, dryRun bool
	var fallback *sequence.Fallback
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Create or upgrade idalloc's tables",
		Example: "  idalloc migrate --dsn 'admin:secret@tcp(db:3306)/shop'\n  idalloc migrate --print > idalloc.sql\n" +
			"  idalloc migrate --from-leaf --dry-run",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case fromLeaf:
				return migrateFromLeaf(cmd, *fallback, dryRun || printOnly)
			case dryRun || cmd.Flag("fallback").Changed:
				return usagef("--dry-run and --fallback go with --from-leaf; --print shows the plain schema")
			case printOnly:
				return printSchema(cmd)
			}
			return migrate(cmd)
		},
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the SQL and change nothing; MySQL's unless the DSN is SQLite's")
	cmd.Flags().BoolVar(&fromLeaf, "from-leaf", false, "turn Leaf's table leaf_alloc into id_alloc, and leave a view for running Leaf servers")
	addMovingInFlags(cmd, &dryRun, &fallback)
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
	script, err := sqlstore.Script(dialect)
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

func migrateFromLeaf(cmd *cobra.Command, fallback sequence.Fallback, dryRun bool) error {
	target, err := targetOf(cmd)
	if err != nil {
		return err
	}
	if target.MySQL == nil {
		return usagef("leaf_alloc is in MySQL: give Leaf's database with --dsn")
	}
	var report admin.LeafReport
	if err := onTarget(target, func(db *sqlstore.Store) error {
		report, err = admin.FromLeaf(cmd.Context(), db, fallback, dryRun)
		return err
	}); err != nil {
		return err
	}
	switch {
	case wantsJSON(cmd):
		return printJSON(cmd, report)
	case len(report.Statements) == 0:
		fmt.Fprintf(cmd.ErrOrStderr(), "leaf_alloc is a view of id_alloc already (sequences: %d). Change a fallback with `idalloc alter`.\n", report.Sequences)
	case dryRun:
		for _, statement := range report.Statements {
			fmt.Fprintf(cmd.OutOrStdout(), "%s;\n", statement)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "dry run, nothing was changed: this would follow `idalloc migrate` (sequences: %d)\n", report.Sequences)
	default:
		fmt.Fprintf(cmd.ErrOrStderr(), "Leaf's table is now id_alloc (sequences: %d, fallback: %s), and leaf_alloc a view of it.\n"+
			"Once the last Leaf server is gone, run DROP VIEW leaf_alloc.\n", report.Sequences, fallback)
	}
	return nil
}
