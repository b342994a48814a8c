package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/snowflake"
)

var uuidMakers = map[string]func() (uuid.UUID, error){"uuid4": uuid.NewRandom, "uuid7": uuid.NewV7}

type genFlags struct {
	layoutFlags
	count     count
	worker    *int64
	stateFile string
}

func newGenCommand() *cobra.Command {
	flags := genFlags{count: count{value: 1, max: maxCount}}
	cmd := &cobra.Command{
		Use:   "gen",
		Short: "Generate snowflake, vesta or UUID IDs",
		Long: "Generate IDs, one a line. Without --worker it leases a worker from the database.\n\n" +
			"With --worker it needs no database, and you must see to it that no other process uses that worker at the same\n" +
			"time. It first waits for the next tick, so runs one after another do not repeat unless the clock steps back.\n" +
			"--state-file covers that too, does not wait, and refuses a second run while one is going.",
		Example: "  idalloc gen -n 5 --dsn 'app:secret@tcp(db:3306)/shop'\n" +
			"  idalloc gen --layout vesta --type 1 --worker 7 --state-file worker7.state\n" +
			"  idalloc gen --layout uuid7 -n 3",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.addTo(cmd, "uuid4, uuid7, "+layoutHelp)
	cmd.Flags().VarP(&flags.count, "count", "n", "how many IDs to print")
	cmd.Flags().Var(optionalNumber{&flags.worker}, "worker", "generate as this worker, with no database")
	cmd.Flags().StringVar(&flags.stateFile, "state-file", "", "with --worker, record in this `file` how far its time is used")
	return cmd
}

func (f *genFlags) run(cmd *cobra.Command) error {
	if newUUID, ok := uuidMakers[strings.ToLower(strings.TrimSpace(f.name))]; ok {
		if err := refuseFlags(cmd, "does not apply to UUIDs: leave it out", "worker", "state-file", "version", "type", "method"); err != nil {
			return err
		}
		return printUUIDs(cmd, f.count.value, newUUID)
	}
	if strings.HasPrefix(strings.ToLower(f.name), "uuid") {
		return usagef("unknown layout %q: the UUID layouts are uuid4 and uuid7", f.name)
	}
	layout, err := f.layout()
	switch {
	case err != nil:
		return err
	case f.worker == nil:
		return f.runLeased(cmd, layout)
	}
	return f.runStandalone(cmd, layout)
}

func (f *genFlags) runStandalone(cmd *cobra.Command, layout *snowflake.Layout) error {
	if err := refuseFlags(cmd, "leases a worker, so it cannot go with --worker: give one of them", "dsn"); err != nil {
		return err
	}
	ids, err := snowflake.NewGenerator(layout, *f.worker)
	if err != nil {
		return usageError{err}
	}
	if cmd.Flag("state-file").Changed {
		if f.stateFile == "" {
			return usagef("--state-file is empty: give a path")
		}
		if ids, err = snowflake.OpenGenerator(layout, *f.worker, f.stateFile); err != nil {
			return err
		}
	}
	return errors.Join(printIDs(cmd, f.count.value, ids.Next), ids.Close())
}

func (f *genFlags) runLeased(cmd *cobra.Command, layout *snowflake.Layout) error {
	if err := refuseFlags(cmd, "keeps a worker that you assign: give --worker too", "state-file"); err != nil {
		return err
	}
	if layout.MaxWorker() < store.MaxWorker {
		return usagef("a leased worker needs 10 bits, which this layout lacks: widen its worker, or give --worker")
	}
	target, err := targetOf(cmd)
	if _, given := givenDSN(cmd); err == nil && !given {
		// The default file is idalloc's own. Any other database gets its tables only when asked.
		err = migrateIfNeeded(cmd, target)
	}
	if err != nil {
		return err
	}
	ids, err := target.Allocator(cmd.Context(), logTo(cmd, slog.LevelWarn))
	if err != nil {
		return err
	}
	next := func(ctx context.Context) (int64, error) { return ids.Snowflake(ctx, layout) }
	return errors.Join(printIDs(cmd, f.count.value, next), ids.Close())
}

type uuidLine struct {
	ID string `json:"id"`
}

func printUUIDs(cmd *cobra.Command, n int64, next func() (uuid.UUID, error)) error {
	return printTexts(cmd, n, func() (string, error) {
		id, err := next()
		return id.String(), err
	}, func(id string) uuidLine { return uuidLine{id} })
}
