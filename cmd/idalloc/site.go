package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/site"
	"github.com/idalloc/idalloc/internal/store"
)

func newSiteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "site",
		Short:   "Issue IDs from several databases, as in several regions",
		Example: "  idalloc site add eu --to 'admin:secret@tcp(db.eu:3306)/ids'\n  idalloc site list",
	}
	cmd.AddCommand(newSiteAddCommand(), newSiteListCommand())
	return cmd
}

func newSiteAddCommand() *cobra.Command {
	workers := count{value: site.DefaultWorkers, max: store.MaxWorker - 1}
	cmd := &cobra.Command{
		Use:   "add NAME --to DSN",
		Short: "Give an empty database numbers and workers of its own",
		Long: "Take a range of numbers and some snowflake workers from the first database, that of --dsn, and give them to\n" +
			"an empty one. It gets the sequences that count up without a bound. Run this again if it was interrupted,\n" +
			"or if a failover of the first database has lost it.",
		Example: "  idalloc site add eu --dsn 'admin:secret@tcp(db.us:3306)/ids' --to 'admin:secret@tcp(db.eu:3306)/ids'",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one name for the site, not %d; its database goes in --to", len(args))
			}
			return site.ValidateName(args[0])
		},
	}
	to := addServerFlags(cmd, "to", "the new site's database, as a `DSN`")
	cmd.Flags().Var(&workers, "workers", "how many of the 1,023 snowflake workers it gets")
	addYesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		further, err := to.target()
		if err != nil {
			return err
		}
		first, err := targetOf(cmd)
		if err != nil {
			return err
		}
		if first.MySQL == nil || further.MySQL == nil {
			return usagef("sites are MySQL or MariaDB databases: give the first one with --dsn, and the new one with --to")
		}
		report, err := site.Add(cmd.Context(), site.Request{
			Name: args[0], First: first.MySQL, New: further.MySQL, Workers: int(workers.value), Confirm: confirmation(cmd),
		})
		if err != nil {
			return err
		}
		printNotes(cmd, siteNotes(report))
		if wantsJSON(cmd) {
			return printJSON(cmd, report)
		}
		printShares(cmd, []site.Share{report.Share})
		return nil
	}
	return cmd
}

func siteNotes(report site.Report) []string {
	switch {
	case report.Mended:
		return []string{fmt.Sprintf("the first site had lost its record of %q, and has it again; "+
			"restart the processes of both now, since they may hold the same workers", report.Name)}
	case !report.Added:
		return []string{fmt.Sprintf("site %q is there already, and is in order", report.Name)}
	}
	notes := []string{fmt.Sprintf("added site %q (sequences copied: %d); its processes can start", report.Name, report.Copied)}
	const shown = 20
	for i, name := range slices.Sorted(maps.Keys(report.FirstOnly)) {
		if i == shown {
			return append(notes, fmt.Sprintf("%d more stay on the first site; --json lists all", len(report.FirstOnly)-shown))
		}
		notes = append(notes, fmt.Sprintf("%q stays on the first site only: %s", name, report.FirstOnly[name]))
	}
	return notes
}

func newSiteListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Show which site has which numbers and workers",
		Long:    "Show which site has which numbers and workers. The first site knows them all, and a further one only its own.",
		Example: "  idalloc site list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withStore(cmd, func(db *admindb.DB) error {
				shares, err := site.List(cmd.Context(), db)
				switch {
				case err != nil:
					return err
				case wantsJSON(cmd):
					return printJSON(cmd, shares)
				case len(shares) == 0:
					printNotes(cmd, []string{"there are no sites: this database has all numbers and workers"})
				default:
					printShares(cmd, shares)
				}
				return nil
			})
		},
	}
}

func printShares(cmd *cobra.Command, shares []site.Share) {
	out := newTable(cmd.OutOrStdout(), table.Row{"site", "first number", "last number", "workers", "database"})
	for _, share := range shares {
		out.AppendRow(table.Row{printable(share.Name), share.First, share.Last, share.WorkerRanges(), printable(share.Address)})
	}
	out.Render()
	for _, share := range shares {
		if !share.Ready {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: adding %q was not finished: run `idalloc site add` again\n", share.Name)
		}
	}
}
