package main

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/adopt"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

type adoptFlags struct {
	tables                                    *tableFlags
	ignored                                   []string
	room                                      count
	fallback                                  *sequence.Fallback
	watch                                     time.Duration
	all, atOnce, status, finish, undo, dryRun bool
}

func newAdoptCommand() *cobra.Command {
	f := &adoptFlags{room: count{max: math.MaxInt64}}
	cmd := &cobra.Command{
		Use:   "adopt {NAME --table TABLE.COLUMN | --all}",
		Short: "Take over from AUTO_INCREMENT",
		Long: "Take over from the AUTO_INCREMENT of a table, or of all its shards.\n\n" +
			"If the application can be restarted: stop it, run this with --at-once, and start the version that takes its IDs from the sequence.\n\n" +
			"Without --at-once it raises the counters and gives the sequence the numbers that were jumped over, so that writers of both\n" +
			"kinds can run side by side. Move the writers over, see with --status that no old one is left, and then --finish.\n\n" +
			"--undo leads back. Each step can be run again.",
		Example: "  idalloc adopt --all --at-once --dry-run\n  idalloc adopt orders --table orders.id --at-once\n" +
			"  idalloc adopt orders --table 'shop_*.orders_*.id' --table-dsn 'admin@tcp(shard1)/' --table-dsn 'admin@tcp(shard2)/' --table-password-file pw\n" +
			"  idalloc adopt --status\n  idalloc adopt orders --finish",
		Args: f.check,
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.tables = addTableFlags(cmd, "table", "the AUTO_INCREMENT column")
	flags.BoolVar(&f.all, "all", false, "take every AUTO_INCREMENT table of the database, each under its name; with --finish or --undo, every adopted one")
	flags.StringSliceVar(&f.ignored, "ignore-table", nil, "a `table` that --all leaves alone, as it does those of migration tools; may be repeated, and takes *")
	flags.BoolVar(&f.atOnce, "at-once", false, "for a stopped application: end AUTO_INCREMENT and go on at its next number; with --undo, the reverse")
	flags.BoolVar(&f.status, "status", false, "say where each adoption stands, and whether old writers still write")
	flags.BoolVar(&f.finish, "finish", false, "end AUTO_INCREMENT, and move the sequence above the old writers' rows")
	flags.BoolVar(&f.undo, "undo", false, "lead back to where old writers can be deployed again, one by one")
	flags.Var(&f.room, "room", "numbers to set aside for the sequence (default 1,000,000,000; for a column narrower than BIGINT, by its size)")
	flags.DurationVar(&f.watch, "watch", 5*time.Second, "how long --status, --finish and --at-once look for old writers")
	addMovingInFlags(cmd, &f.dryRun, &f.fallback)
	addYesFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("status", "finish", "undo")
	cmd.MarkFlagsMutuallyExclusive("at-once", "room", "status", "finish")
	cmd.MarkFlagsMutuallyExclusive("all", "table")
	cmd.MarkFlagsMutuallyExclusive("fallback", "status", "undo")
	return cmd
}

func (f *adoptFlags) check(cmd *cobra.Command, args []string) error {
	switch {
	case f.room.value == 1:
		return errors.New("--room is 1: set aside 2 numbers or more")
	case f.watch < 0:
		return errors.New("--watch is negative: give a time such as 10s")
	case !f.all && len(f.ignored) > 0:
		return errors.New("--ignore-table goes with --all")
	case f.all && len(args) > 0:
		return errors.New("--all names each sequence after its table: leave the name out")
	case f.all, f.status && len(args) == 0 && len(f.tables.patterns) == 0:
		return nil
	case len(args) == 0:
		return errors.New("give a sequence's name, or --all")
	}
	return validName(cmd, args)
}

func (f *adoptFlags) run(cmd *cobra.Command, args []string) error {
	target, err := targetOf(cmd)
	if err != nil {
		return err
	}
	if target.MySQL == nil && !f.tables.servers.given() {
		if len(f.tables.patterns) == 0 && len(args) > 0 && f.starts() {
			return errNoTable
		}
		return usagef("adopt works on MySQL: give the table's database with --dsn or --table-dsn")
	}
	return f.tables.onTarget(cmd, target, func(db *admindb.DB, servers *columns.Servers) error {
		job := &adopt.Job{
			DB: db, Servers: servers, Room: f.room.value, AtOnce: f.atOnce, Watch: f.watch, DryRun: f.dryRun, IgnoredTables: f.ignored,
			Confirm: f.confirm(cmd), Migrate: func() error { return migrateIfNeeded(cmd, target) },
		}
		if cmd.Flag("fallback").Changed {
			job.Fallback = f.fallback
		}
		if len(args) == 0 {
			return f.runOnAll(cmd, job)
		}
		given, err := servers.Find(cmd.Context(), f.tables.patterns)
		if err != nil {
			return err
		}
		adoption, err := job.Load(cmd.Context(), args[0], given)
		if errors.Is(err, store.ErrNotFound) && f.starts() {
			return errNoTable
		}
		if err != nil {
			return err
		}
		if err := f.do(cmd, job, []*adopt.Adoption{adoption}); err != nil || adoption.Problem != nil {
			return cmp.Or(err, adoption.Problem)
		}
		return f.printOne(cmd, adoption)
	})
}

var errNoTable = usagef(`required flag "table" not set: name the AUTO_INCREMENT column, as in --table orders.id`)

// starts reports whether the flags ask for the first step.
func (f *adoptFlags) starts() bool { return !f.status && !f.finish && !f.undo }

// finishes reports whether the flags ask to end the counters.
func (f *adoptFlags) finishes() bool { return f.finish || f.atOnce && !f.undo }

func (f *adoptFlags) runOnAll(cmd *cobra.Command, job *adopt.Job) error {
	all, err := job.LoadAll(cmd.Context(), !f.finish && !f.undo)
	if err != nil {
		return err
	}
	if f.finishes() {
		adopt.SpareMigrationTables(all)
	}
	if err := f.do(cmd, job, slices.DeleteFunc(slices.Clone(all), func(a *adopt.Adoption) bool { return a.Problem != nil })); err != nil {
		return err
	}
	return f.printAll(cmd, all)
}

func (f *adoptFlags) do(cmd *cobra.Command, job *adopt.Job, all []*adopt.Adoption) error {
	if err := job.Servers.CheckSetAside(); err != nil {
		return err
	}
	ctx := cmd.Context()
	switch {
	case f.status:
		return job.Observe(ctx, all)
	case f.finishes():
		return job.Finish(ctx, all)
	case f.undo:
		return job.Undo(ctx, all)
	}
	return job.Start(ctx, all)
}

// confirm prints the risks even where it does not ask: one of them may be that there is no way back.
func (f *adoptFlags) confirm(cmd *cobra.Command) func([]string) error {
	return func(risks []string) error {
		if f.dryRun || cmd.Flag("yes").Value.String() == "true" {
			printNotes(cmd, risks)
			return nil
		}
		return confirmation(cmd)(risks)
	}
}
