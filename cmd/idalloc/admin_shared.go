package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/connect"
	"github.com/idalloc/idalloc/internal/sequence"
)

// validName is oneName for commands that check the name before they connect.
func validName(cmd *cobra.Command, args []string) error {
	if err := oneName(cmd, args); err != nil {
		return err
	}
	return sequence.ValidateName(args[0])
}

func onTarget(target connect.Target, work func(*admindb.DB) error) error {
	db, err := target.Store()
	if err != nil {
		return err
	}
	return errors.Join(work(db), db.Close())
}

// withTables is withStore for commands that add sequences: it creates the tables if they are missing.
func withTables(cmd *cobra.Command, work func(*admindb.DB) error) error {
	target, err := targetOf(cmd)
	if err == nil {
		err = migrateIfNeeded(cmd, target)
	}
	if err != nil {
		return err
	}
	return onTarget(target, work)
}

// readInput runs read on a file, or on stdin for "-", and puts the file's name before an error.
func readInput(cmd *cobra.Command, path string, read func(io.Reader) error) error {
	if path == "-" {
		return read(cmd.InOrStdin())
	}
	if looksLikeDSN(path) {
		return usagef("the file's name looks like a DSN: give that with --dsn")
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%w: check the file's name", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a directory: give a file", path)
	}
	if err := read(file); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func printNotes(cmd *cobra.Command, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(cmd.ErrOrStderr(), note)
	}
}
