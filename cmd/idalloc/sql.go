package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/ddl"
)

func newSQLCommand() *cobra.Command {
	var paths []string
	cmd := &cobra.Command{
		Use:   "sql [STATEMENTS]",
		Short: "Run CREATE, ALTER and DROP SEQUENCE, NEXTVAL and CURRVAL",
		Long: "Run sequence statements in Oracle's or MariaDB's spelling, from the argument, a file or stdin.\n" +
			"Values go to stdout, one a line. A script with an error changes nothing.",
		Example: "  idalloc sql 'CREATE SEQUENCE invoices START WITH 1000 CACHE 50; SELECT invoices.NEXTVAL FROM dual'\n  idalloc sql -f sequences.sql",
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) > 1:
				return errors.New("put the statements in one pair of quotes")
			case len(paths) > 1:
				return errors.New("give --file once; to run several files as one script, pipe them in with cat")
			case len(args) == 1 && cmd.Flag("file").Changed:
				return errors.New("give statements or --file, not both")
			case len(args) == 1 && looksLikeDSN(args[0]) && !strings.ContainsAny(args[0], " \n"):
				return errors.New("that looks like a DSN: give it with --dsn")
			case len(args) == 1 && strings.EqualFold(filepath.Ext(args[0]), ".sql") && !strings.ContainsAny(args[0], " \n"):
				return errors.New("that looks like a file's name: give it with -f")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			script, err := readScript(cmd, args, paths[0])
			if err != nil {
				return err
			}
			if len(script) == 0 {
				return usagef("there is no statement to run")
			}
			run := func(db *admindb.DB) error { return runScript(cmd, db, script) }
			if !slices.ContainsFunc(script, func(s ddl.Statement) bool { _, creates := s.(*ddl.Create); return creates }) {
				return withStore(cmd, run)
			}
			target, err := targetOf(cmd)
			if err != nil {
				return err
			}
			return withTablesAfter(cmd, target, func() error { return admin.RehearseScript(cmd.Context(), script) }, run)
		},
	}
	cmd.Flags().StringArrayVarP(&paths, "file", "f", []string{"-"}, "read the statements from this `file`; - is stdin")
	addYesFlag(cmd)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if strings.Contains(err.Error(), "\n") {
			return errors.New("statements that start with a comment look like a flag: put -- before them")
		}
		return err
	})
	return cmd
}

func readScript(cmd *cobra.Command, args []string, path string) (script []ddl.Statement, err error) {
	if len(args) == 1 && args[0] != "-" {
		return ddl.Parse(strings.NewReader(args[0]))
	}
	if in, ok := cmd.InOrStdin().(*os.File); ok && path == "-" && term.IsTerminal(int(in.Fd())) {
		printNotes(cmd, []string{"Type or paste the statements, then press Ctrl-D."})
	}
	err = readInput(cmd, path, func(in io.Reader) error {
		script, err = ddl.Parse(in)
		return err
	})
	return script, err
}

func runScript(cmd *cobra.Command, db *admindb.DB, script []ddl.Statement) error {
	values, notes, err := admin.RunScript(cmd.Context(), db, script, confirmation(cmd))
	if err != nil {
		return err
	}
	printNotes(cmd, notes)
	out := newIDWriter(cmd)
	for _, value := range values {
		out.add(value)
	}
	return out.flush()
}
