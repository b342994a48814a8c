package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/connect"
	"github.com/idalloc/idalloc/internal/store"
)

// withTablesAfter is withTables for work that may fail. MySQL cannot roll back CREATE TABLE, so in
// a database with no sequences yet, the tables are made only once a rehearsal of the work has passed.
func withTablesAfter(cmd *cobra.Command, target connect.Target, rehearse func() error, work func(*admindb.DB) error) error {
	err := onTarget(target, func(db *admindb.DB) error {
		if _, err := db.Check(cmd.Context()); err == nil {
			return nil
		}
		_, err := db.Records(cmd.Context())
		return err
	})
	if _, empty := errors.AsType[*store.SetupError](err); empty {
		if err := rehearse(); err != nil {
			return err
		}
	}
	if err := migrateIfNeeded(cmd, target); err != nil {
		return err
	}
	return onTarget(target, work)
}
