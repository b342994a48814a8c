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
	// Cobra adds these two as it starts. Adding them now puts them under the rules below.
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	// Whatever fails before a command's own code starts is cobra's reading of the line.
	started := false
	for _, command := range allCommands(root) {
		switch runE := command.RunE; {
		case runE != nil:
			command.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return runE(cmd, args)
			}
		case command.HasSubCommands():
			// Left alone, cobra answers an unknown subcommand with the help, and exits 0.
			command.Args = knownSubcommand
			command.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		case command.Name() == "help":
			command.Args = knownTopic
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

// allCommands returns the commands under parent, at every depth.
func allCommands(parent *cobra.Command) []*cobra.Command {
	var all []*cobra.Command
	for _, command := range parent.Commands() {
		all = append(append(all, command), allCommands(command)...)
	}
	return all
}

// knownSubcommand is given the words that matched no subcommand of cmd.
func knownSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, command := range cmd.Commands() {
		names = append(names, command.Name())
	}
	return fmt.Errorf("unknown command %q for %q: give one of %s", args[0], cmd.CommandPath(), strings.Join(names, ", "))
}

// knownTopic accepts the arguments of `help` if they name a command.
func knownTopic(help *cobra.Command, args []string) error {
	topic, rest, err := help.Root().Find(args)
	if err != nil || !topic.HasSubCommands() {
		return err
	}
	return knownSubcommand(topic, rest)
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
