package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/idalloc/idalloc/internal/admin/connect"
	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/report"
)

func newCompareCommand() *cobra.Command {
	options := compare.Defaults(false)
	rate := count{options.Rate, compare.MaxRate}
	processes := count{int64(options.Processes), compare.MaxProcesses}
	rows := count{int64(options.Rows), compare.MaxRows}
	var out, smallPool string
	cmd := &cobra.Command{
		Use:   "compare",
		Short: "Measure what each way of making IDs costs your database, and advise which to use",
		Long: `Measures AUTO_INCREMENT, ticket tables, sequences, Leaf's transaction, segments, ORDER, series,
gapless counters, snowflake, vesta and UUIDs. It ends with the scheme for each situation, and the
cover and max_step to set for your workload. It takes a few minutes.

It writes as fast as the server lets it, so choose a quiet time or a copy of production. It works
in scratch tables that it drops afterwards, and never touches your sequences. Without a MySQL DSN
it runs on a temporary SQLite file.`,
		Example: `  idalloc compare --quick
  idalloc compare --dsn 'app:secret@tcp(db:3306)/shop' --rate 50000 --processes 20 --outage 30m --out report
  idalloc compare --dsn 'app:secret@tcp(db:3306)/shop' --only latency --rtt 2ms`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options.Rate, options.Processes, options.Rows = rate.value, int(processes.value), int(rows.value)
			if !cmd.Flag("rows").Changed {
				options.Rows = compare.Defaults(options.Quick).Rows
			}
			for i, name := range options.Only {
				options.Only[i] = strings.ToLower(strings.TrimSpace(name))
			}
			if cmd.Flag("small-pool-dsn").Changed {
				target, err := connect.Parse(smallPool)
				if err == nil && target.MySQL == nil {
					err = errors.New("SQLite has no buffer pool: give a MySQL DSN")
				}
				if err != nil {
					return usageError{blame("small-pool-dsn", err)}
				}
				options.SmallPool = target.MySQL
			}
			return runCompare(cmd, options, out)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(&rate, "rate", "IDs a second that all your processes need together")
	flags.Var(&processes, "processes", "how many processes draw IDs; up to 16 are simulated")
	flags.DurationVar(&options.Outage, "outage", options.Outage, "the outage that buffered numbers should ride out")
	flags.StringVar(&out, "out", "", "also write report.html, CSV, JSON, Markdown and SVG into this `directory`")
	flags.BoolVar(&options.Quick, "quick", false, "short runs of everything, in under a minute")
	flags.StringSliceVar(&options.Only, "only", nil, "run only these `experiments`: "+strings.Join(compare.Experiments, ", "))
	flags.DurationVar(&options.RTT, "rtt", 0, "network delay to add to each round trip in the latency experiment, such as 2ms")
	flags.Var(&rows, "rows", "rows in each table whose pages are counted; fewer with --quick")
	flags.StringVar(&smallPool, "small-pool-dsn", "", "also insert on this second `server`, whose buffer pool is small, until the tables outgrow it")
	flags.BoolVar(&options.AllowSetGlobal, "allow-set-global", false, "let the run switch on InnoDB's counter of page splits, and off again")
	return cmd
}

func runCompare(cmd *cobra.Command, options compare.Options, out string) error {
	server, err := measuredServer(cmd)
	if err != nil {
		return err
	}
	if err := options.Validate(server != nil); err != nil {
		return usageError{err}
	}
	if cmd.Flag("out").Changed {
		// Finding this out after the run would waste it.
		if err := os.MkdirAll(out, 0o777); err != nil {
			return fmt.Errorf("--out needs a directory that you may write to: %w", err)
		}
	}
	progress, finish := showProgress(cmd.ErrOrStderr())
	result, err := compare.Run(cmd.Context(), server, options, progress)
	finish()
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		err = printJSON(cmd, result)
	} else {
		err = report.Terminal(cmd.OutOrStdout(), result)
	}
	if out != "" {
		if writeErr := report.WriteFiles(out, result); writeErr != nil {
			return errors.Join(err, writeErr)
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "\nOpen %s for the charts.\n", filepath.Join(out, report.Page))
	}
	if n := result.Checked.Duplicates; n > 0 {
		return errors.Join(err, fmt.Errorf("%d IDs were duplicates: the report says whose", n))
	}
	return err
}

// showProgress draws a bar on a terminal, and elsewhere writes a line for each stage.
func showProgress(stderr io.Writer) (progress compare.Progress, finish func()) {
	if file, ok := stderr.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		var current string
		return func(done float64, stage string) {
			if stage != current {
				current = stage
				fmt.Fprintf(stderr, "%3.0f%% measuring %s\n", 100*done, stage)
			}
		}, func() {}
	}
	const steps = 1000
	bar := progressbar.NewOptions(steps, progressbar.OptionSetWriter(stderr), progressbar.OptionSetWidth(24),
		progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
	// A bar that cannot be drawn is no reason to stop.
	return func(done float64, stage string) {
		bar.Describe(stage)
		_ = bar.Set(int(math.Floor(done * steps)))
	}, func() { _ = bar.Clear() }
}
