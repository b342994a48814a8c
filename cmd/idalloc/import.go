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
	"github.com/idalloc/idalloc/internal/connect"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

type importFlags struct {
	options        admin.ImportOptions
	fallback       *sequence.Fallback
	tinyID, dryRun bool
	from           string
}

func newImportCommand() *cobra.Command {
	var flags importFlags
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Take sequences over from Oracle, MariaDB, PostgreSQL or tinyid",
		Long: "Take over the sequences in an Oracle export, or in a MariaDB or PostgreSQL dump; - is stdin. Stop the source\n" +
			"before its last export. Sequences that exist keep their definitions, and their counters only move on.",
		Example: "  idalloc import export.sql --dry-run\n  pg_dump shop | idalloc import - --max-step 100000\n  idalloc import --tinyid",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case flags.tinyID && len(args) > 0:
				return errors.New("--tinyid reads a table, not a file; name its database with --from")
			case !flags.tinyID && cmd.Flag("from").Changed:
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
	cmd.Flags().BoolVar(&flags.tinyID, "tinyid", false, "read tinyid's table tiny_id_info")
	cmd.Flags().StringVar(&flags.from, "from", "", "the `DSN` of tinyid's database (default --dsn)")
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
	arrivals, err := f.read(cmd, args, target)
	if err != nil {
		return err
	}
	var report admin.ImportReport
	if f.dryRun {
		report, err = planImport(cmd, target, arrivals)
	} else if err = migrateIfNeeded(cmd, target); err == nil {
		err = onTarget(target, func(db *sqlstore.Store) error {
			report, err = admin.Import(cmd.Context(), db, arrivals)
			return err
		})
	}
	if err != nil {
		return err
	}
	return f.print(cmd, report)
}

func (f *importFlags) read(cmd *cobra.Command, args []string, source connect.Target) (arrivals []*admin.Arrival, err error) {
	if !f.tinyID {
		err = readInput(cmd, args[0], func(in io.Reader) error {
			arrivals, err = admin.ReadDump(in, f.options)
			return err
		})
		return arrivals, err
	}
	if cmd.Flag("from").Changed {
		if source, err = connect.Parse(f.from); err != nil {
			return nil, usagef("--from: %w", err)
		}
	}
	if source.MySQL == nil {
		return nil, usagef("tinyid's table is in MySQL: give that database with --dsn or --from")
	}
	err = onTarget(source, func(db *sqlstore.Store) error {
		arrivals, err = admin.ReadTinyID(cmd.Context(), db, f.options)
		return err
	})
	return arrivals, err
}

func planImport(cmd *cobra.Command, target connect.Target, arrivals []*admin.Arrival) (admin.ImportReport, error) {
	var existing []sequence.Record
	if _, err := os.Stat(target.SQLitePath); target.MySQL != nil || !errors.Is(err, fs.ErrNotExist) {
		if err := onTarget(target, func(db *sqlstore.Store) (err error) {
			existing, err = admin.Existing(cmd.Context(), db)
			return err
		}); err != nil {
			return admin.ImportReport{}, err
		}
	}
	return admin.PlanImport(arrivals, existing)
}

// A movedIn is what moving in has done, or would do, to a sequence.
type movedIn struct {
	Action admin.Action `json:"action"`
	sequenceStatus
}

func (f *importFlags) print(cmd *cobra.Command, report admin.ImportReport) error {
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
