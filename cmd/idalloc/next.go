package main

import (
	"errors"
	"log/slog"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
)

type nextFlags struct {
	count    count
	create   bool
	asRange  bool
	every    time.Duration
	stateDir string
}

func newNextCommand() *cobra.Command {
	flags := nextFlags{count: count{value: 1, max: maxCount}}
	cmd := &cobra.Command{
		Use:   "next NAME",
		Short: "Print a sequence's next IDs",
		Long: "Print a sequence's next IDs, one a line. It reserves exactly as many as it prints. If fewer are left,\n" +
			"it prints those and fails. With --every it buffers and falls back as a service does.\n" +
			"With --range it prints the first and the last of that many consecutive numbers, or fails and takes none.",
		Example: "  idalloc next orders --create -n 5\n  idalloc next orders --range -n 100000\n  idalloc next orders -n 1000 --every 10ms --dsn 'app:secret@tcp(db:3306)/shop'",
		Args:    oneName,
		RunE:    func(cmd *cobra.Command, args []string) error { return flags.run(cmd, args[0]) },
	}
	cmd.Flags().VarP(&flags.count, "count", "n", "how many IDs to print; with --every the default is until interrupted")
	cmd.Flags().BoolVar(&flags.create, "create", false, "create the tables and the sequence if they are missing")
	cmd.Flags().DurationVar(&flags.every, "every", 0, "print one ID at this interval, such as 200ms")
	cmd.Flags().StringVar(&flags.stateDir, "state-dir", "", "keep the lease in this `directory`, to be able to start during an outage")
	cmd.Flags().BoolVar(&flags.asRange, "range", false, "reserve consecutive numbers and print the first and the last; never falls back")
	return cmd
}

func (f *nextFlags) run(cmd *cobra.Command, name string) (err error) {
	if err := sequence.ValidateName(name); err != nil {
		return usageError{err}
	}
	if cmd.Flag("every").Changed && f.every <= 0 {
		return usagef("--every is %s: give a positive interval, such as 200ms", f.every)
	}
	if f.asRange && (f.every > 0 || f.stateDir != "") {
		return usagef("--range is one reservation, with no fallback: leave out --every and --state-dir")
	}
	target, err := targetOf(cmd)
	if err == nil && f.create {
		err = migrateIfNeeded(cmd, target)
	}
	if err != nil {
		return err
	}
	if f.asRange {
		return f.printRange(cmd, target, name)
	}
	ctx := cmd.Context()
	ids, err := target.Allocator(ctx, f.options(cmd)...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ids.Close()) }()
	open := ids.Sequence
	if f.create {
		open = ids.Ensure
	}
	sequence, err := open(ctx, name)
	if err != nil {
		return err
	}
	switch {
	case f.every == 0:
		return printIDs(cmd, f.count.value, sequence.Cursor().Next)
	case cmd.Flag("count").Changed:
		return printPaced(cmd, f.count.value, f.every, sequence.Next)
	}
	if err := printPaced(cmd, math.MaxInt64, f.every, sequence.Next); ctx.Err() == nil {
		return err
	}
	return nil
}

func (f *nextFlags) options(cmd *cobra.Command) []allocator.Option {
	if f.every > 0 {
		return []allocator.Option{allocator.WithStateDir(f.stateDir), logTo(cmd, slog.LevelInfo)}
	}
	return []allocator.Option{allocator.WithStateDir(f.stateDir), logTo(cmd, slog.LevelWarn), func(s *settings.Settings) {
		// One reservation is all there is to do, so a lease serves only a later run.
		s.Exactly, s.NoLease = f.count.value, f.stateDir == ""
	}}
}
