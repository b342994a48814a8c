package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// A usageError is a mistake in the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "idalloc",
		Short:         "Unique 64-bit IDs from MySQL sequences, with snowflake IDs in an outage",
		Example:       "  idalloc next orders --create -n 5\n  idalloc drill",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addDatabaseFlags(root)
	root.PersistentFlags().Bool("json", false, "print the result as JSON, with IDs as strings")
	addCommands(root)
	return root
}

// run returns the exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Whatever fails before a command's own code starts is cobra's reading of the line.
	started := false
	for _, command := range root.Commands() {
		if runE := command.RunE; runE != nil {
			command.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return runE(cmd, args)
			}
		}
	}
	command, err := root.ExecuteContextC(ctx)
	_, usage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
	case usage || !started:
		fmt.Fprintf(stderr, "idalloc: %s (see `%s --help`)\n", oneLine(hideCredentials(err.Error())), command.CommandPath())
		return exitUsage
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "idalloc: interrupted")
	default:
		fmt.Fprintln(stderr, "idalloc:", oneLine(err.Error()))
	}
	return exitFailure
}

func oneLine(text string) string {
	text = strings.Replace(text, "\n\nDid you mean this?\n", ": try", 1)
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\t' })
	return strings.Join(lines, " ")
}

// oneName accepts a sequence's name as the only argument.
func oneName(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		if len(args) == 2 && cmd.Flag("count") != nil && new(count{max: maxCount}).Set(args[1]) == nil {
			return fmt.Errorf("give the count with -n, as in -n %s", args[1])
		}
		return fmt.Errorf("give one sequence name, not %d", len(args))
	}
	if looksLikeDSN(args[0]) {
		return errors.New("the name looks like a DSN: give that with --dsn")
	}
	return nil
}
