package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/connect"
	"github.com/idalloc/idalloc/internal/admin/movein"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

type importFlags struct {
	options        movein.ImportOptions
	fallback       *sequence.Fallback
	tinyID, dryRun bool
	from           *serverFlags
}

func newImportCommand() *cobra.Command {
	var flags importFlags
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Take sequences over from a dump, an SQL script or tinyid",
		Long: "Take over the sequences in a file of Oracle, PostgreSQL, MariaDB, SQL Server, DB2 or H2; - is stdin. Stop the source\n" +
			"before its last export. Sequences that exist keep their definitions, and their counters only move on.\n" +
			"If the file moves a sequence by an amount that it does not tell, nothing is imported.",
		Example: "  idalloc import export.sql --dry-run\n  pg_dump shop | idalloc import - --max-step 100000\n  idalloc import --tinyid",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case flags.tinyID && len(args) > 0:
				return errors.New("--tinyid reads a table, not a file; name its database with --from")
			case !flags.tinyID && flags.from.given():
				return errors.New("--from goes with --tinyid")
			case !flags.tinyID && len(args) != 1:
				return errors.New("give one file, or - for stdin")
			}
			return nil
		},
		RunE: flags.run,
	}
	addMovingInFlags(cmd, &flags.dryRun, &flags.fallback)
	cmd.Flags().Var(numberFlag(&flags.options.Step), "step", "fewest numbers that a process reserves at a time (default the source's cache)")
	cmd.Flags().Var(numberFlag(&flags.options.MaxStep), "max-step", "most numbers that it reserves at a time (default the source's cache)")
	cmd.Flags().BoolVar(&flags.options.KeepSchema, "keep-schema", false, "keep the prefix in each name, as in HR.EMP_SEQ")
	cmd.Flags().BoolVar(&flags.options.KeepGoing, "keep-going", false, "import even the sequences that may start too low, and name them")
	cmd.Flags().BoolVar(&flags.tinyID, "tinyid", false, "read tinyid's table tiny_id_info")
	flags.from = addServerFlags(cmd, "from", "the `DSN` of tinyid's database (default --dsn)")
	return cmd
}

func (f *importFlags) run(cmd *cobra.Command, args []string) error {
	f.options.Fallback = *f.fallback
	if err := (admin.Change{Step: f.options.Step, MaxStep: f.options.MaxStep}).Check("imported"); err != nil {
		return usageError{err}
	}
	target, err := targetOf(cmd)
	if err != nil {
		return err
	}
	source, err := f.read(cmd, args, target)
	if err != nil {
		return err
	}
	var report movein.ImportReport
	if f.dryRun {
		report, err = planImport(cmd, target, source)
	} else {
		rehearse := func() error {
			_, err := movein.PlanImport(source, store.Site{}, nil)
			return err
		}
		err = withTablesAfter(cmd, target, rehearse, func(db *admindb.DB) (err error) {
			report, err = movein.Import(cmd.Context(), db, source)
			return err
		})
	}
	if err != nil {
		return err
	}
	return f.print(cmd, report)
}

func (f *importFlags) read(cmd *cobra.Command, args []string, from connect.Target) (source *movein.Source, err error) {
	if !f.tinyID {
		err = readInput(cmd, args[0], func(in io.Reader) error {
			source, err = movein.ReadDump(in, f.options)
			return err
		})
		return source, err
	}
	if f.from.given() {
		if from, err = f.from.target(); err != nil {
			return nil, err
		}
	}
	if from.MySQL == nil {
		return nil, usagef("tinyid's table is in MySQL: give that database with --dsn or --from")
	}
	err = onTarget(from, func(db *admindb.DB) error {
		source, err = movein.ReadTinyID(cmd.Context(), db, f.options)
		return err
	})
	return source, err
}

func planImport(cmd *cobra.Command, target connect.Target, source *movein.Source) (report movein.ImportReport, err error) {
	if _, err := os.Stat(target.SQLitePath); target.MySQL == nil && errors.Is(err, fs.ErrNotExist) {
		return movein.PlanImport(source, store.Site{}, nil)
	}
	err = onTarget(target, func(db *admindb.DB) error {
		report, err = movein.DryRunImport(cmd.Context(), db, source)
		return err
	})
	return report, err
}

// A movedIn is what moving in has done, or would do, to a sequence.
type movedIn struct {
	Action admin.Action `json:"action"`
	sequenceStatus
}

func (f *importFlags) print(cmd *cobra.Command, report movein.ImportReport) error {
	entries := make([]movedIn, len(report.Sequences))
	counts := map[admin.Action]int{}
	for i, entry := range report.Sequences {
		entries[i] = movedIn{entry.Action, statusOf(entry.Record)}
		counts[entry.Action]++
	}
	if wantsJSON(cmd) {
		if err := printJSON(cmd, entries); err != nil {
			return err
		}
	} else {
		out := newTable(cmd.OutOrStdout(), table.Row{"action", "biz_tag", "max_id", "increment_by", "segment", "used"})
		for _, e := range entries {
			out.AppendRow(table.Row{e.Action, e.Name, e.MaxID, e.IncrementBy, e.segmentText(), e.usedText()})
		}
		out.Render()
	}
	summary := "%d created, %d advanced, %d kept as they were"
	if f.dryRun {
		summary = "dry run, nothing was changed: %d to create, %d to advance, %d to keep"
	}
	printNotes(cmd, append(report.Notes, fmt.Sprintf(summary, counts[admin.Created], counts[admin.Advanced], counts[admin.Unchanged])))
	return nil
}
