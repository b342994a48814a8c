package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/settings"
	"github.com/idalloc/idalloc/internal/store"
)

type nextFlags struct {
	count    count
	create   bool
	every    time.Duration
	stateDir string
}

func newNextCommand() *cobra.Command {
	flags := nextFlags{count: count{value: 1, max: maxCount}}
	cmd := &cobra.Command{
		Use:   "next NAME",
		Short: "Print a sequence's next IDs",
		Long: "Print a sequence's next IDs, one a line. It reserves exactly as many as it prints. If fewer are left,\n" +
			"it prints those and fails. With --every it buffers and falls back as a service does.",
		Example: "  idalloc next orders --create -n 5\n  idalloc next orders -n 1000 --every 10ms --dsn 'app:secret@tcp(db:3306)/shop'",
		Args:    oneName,
		RunE:    func(cmd *cobra.Command, args []string) error { return flags.run(cmd, args[0]) },
	}
	cmd.Flags().VarP(&flags.count, "count", "n", "how many IDs to print; with --every the default is until interrupted")
	cmd.Flags().BoolVar(&flags.create, "create", false, "create the tables and the sequence if they are missing")
	cmd.Flags().DurationVar(&flags.every, "every", 0, "print one ID at this interval, such as 200ms")
	cmd.Flags().StringVar(&flags.stateDir, "state-dir", "", "keep the lease in this `directory`, to be able to start during an outage")
	return cmd
}

func (f *nextFlags) run(cmd *cobra.Command, name string) (err error) {
	if err := store.ValidateName(name); err != nil {
		return usageError{err}
	}
	if cmd.Flag("every").Changed && f.every <= 0 {
		return usagef("--every is %s: give a positive interval, such as 200ms", f.every)
	}
	target, err := targetOf(cmd)
	if err == nil && f.create {
		err = migrateIfNeeded(cmd, target)
	}
	if err != nil {
		return err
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
	out := &idWriter{out: cmd.OutOrStdout(), json: wantsJSON(cmd)}
	switch {
	case f.every == 0:
		return printAtOnce(ctx, out, sequence, f.count.value)
	case cmd.Flag("count").Changed:
		return printPaced(ctx, out, sequence, f.count.value, f.every)
	}
	if err := printPaced(ctx, out, sequence, math.MaxInt64, f.every); ctx.Err() == nil {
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

func printAtOnce(ctx context.Context, out *idWriter, sequence *allocator.Sequence, n int64) error {
	const idsPerWrite = 8192
	cursor := sequence.Cursor()
	for ; n > 0; n -= idsPerWrite {
		for range min(n, idsPerWrite) {
			id, err := cursor.Next(ctx)
			if err != nil {
				return errors.Join(err, out.flush())
			}
			out.add(id)
		}
		if err := errors.Join(out.flush(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func printPaced(ctx context.Context, out *idWriter, sequence *allocator.Sequence, n int64, every time.Duration) error {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		id, err := sequence.Next(ctx)
		if err != nil {
			return err
		}
		out.add(id)
		n--
		if err := out.flush(); err != nil || n == 0 {
			return err
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// An idWriter prints IDs one a line, bare or as {"id":"1"}.
type idWriter struct {
	out  io.Writer
	json bool
	text []byte
}

func (w *idWriter) add(id int64) {
	if w.json {
		w.text = append(strconv.AppendInt(append(w.text, `{"id":"`...), id, 10), "\"}\n"...)
	} else {
		w.text = append(strconv.AppendInt(w.text, id, 10), '\n')
	}
}

func (w *idWriter) flush() error {
	_, err := w.out.Write(w.text)
	w.text = w.text[:0]
	return err
}
