package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/movein/leaf"
	"github.com/idalloc/idalloc/internal/sequence"
)

// leafFlags are the flags that go with --from-leaf.
type leafFlags struct {
	table    string
	dryRun   bool
	fallback *sequence.Fallback
	security *leaf.Security
}

func (f *leafFlags) addTo(cmd *cobra.Command) {
	addMovingInFlags(cmd, &f.dryRun, &f.fallback)
	cmd.Flags().StringVar(&f.table, "leaf-table", leaf.UsualTable, "the `name` of Leaf's table, in the DSN's database")
	cmd.Flags().Var(optional[leaf.Security]{&f.security, parseSecurity, "invoker|definer"}, "view-security",
		"whose rights Leaf's view uses (default invoker, unless that could lock Leaf's user out)")
}

func parseSecurity(text string) (leaf.Security, error) {
	security := leaf.Security(strings.ToUpper(text))
	if security != leaf.Invoker && security != leaf.Definer {
		return "", errors.New("give invoker or definer")
	}
	return security, nil
}

func migrateFromLeaf(cmd *cobra.Command, flags leafFlags, printOnly bool) error {
	target, err := targetOf(cmd)
	if err != nil {
		return err
	}
	if target.MySQL == nil {
		return usagef("leaf_alloc is in MySQL: give Leaf's database with --dsn")
	}
	options := leaf.Options{Table: flags.table, Fallback: *flags.fallback}
	if flags.security != nil {
		options.Security = *flags.security
	}
	mode := leaf.Switch
	if flags.dryRun {
		mode = leaf.DryRun
	} else if printOnly {
		mode = leaf.Print
	}
	var report leaf.Report
	if err := onTarget(target, func(db *admindb.DB) error {
		report, err = leaf.MoveIn(cmd.Context(), db, options, mode)
		return err
	}); err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, report)
	}
	switch stderr := cmd.ErrOrStderr(); {
	case len(report.Statements) == 0:
		fmt.Fprintf(stderr, "%s is a view of id_alloc already (sequences: %d). Change a fallback with `idalloc alter`.\n", options.Table, report.Sequences)
	case mode != leaf.Switch:
		for _, statement := range report.Statements {
			fmt.Fprintf(cmd.OutOrStdout(), "%s;\n", statement)
		}
		fmt.Fprintf(stderr, "dry run, nothing was changed: this would follow `idalloc migrate` (sequences: %d)\n", report.Sequences)
	case report.Switched:
		fmt.Fprintf(stderr, "id_alloc and its view %s are in order now (sequences: %d).\n", options.Table, report.Sequences)
	default:
		fmt.Fprintf(stderr, "Leaf's table is now id_alloc (sequences: %d, fallback: %s), and %s a view of it.\n"+
			"Once the last Leaf server is gone, run DROP VIEW %s.\n", report.Sequences, options.Fallback, options.Table, admindb.Quote(options.Table))
	}
	printNotes(cmd, report.Notes)
	printLeafTags(cmd, report.Tags)
	return nil
}

func printLeafTags(cmd *cobra.Command, tags []leaf.Tag) {
	if len(tags) == 0 {
		return
	}
	stderr := cmd.ErrOrStderr()
	fmt.Fprint(stderr, "\nAfter a failover, idalloc's fence skips the numbers that may have been lost. One fence would move max_id like this:\n\n")
	out := newTable(stderr, table.Row{"biz_tag", "max_id", "to at least", "to at most", "may outgrow"})
	for _, tag := range tags {
		out.AppendRow(table.Row{printable(tag.Name), tag.MaxID, tag.Lowest, tag.Highest, tag.Outgrows})
	}
	out.Render()
	fmt.Fprint(stderr, "\nIf a tag's IDs go into a column narrower than BIGINT, bound it right after the switch. For INT:\n"+
		"  idalloc alter TAG --max-value 2147483647\nA fence then skips at most 2% of what is left. --failover-gap sets the skip itself.\n")
}
