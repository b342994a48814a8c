package main

import (
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/doctor"
)

// examine checks an installation, and the nodes that --node names.
func examine(cmd *cobra.Command, db *admindb.DB, name string, flags *serverFlags) ([]doctor.Finding, error) {
	targets, err := flags.targets()
	if err != nil {
		return nil, err
	}
	nodes := make([]*admindb.DB, len(targets))
	for i, target := range targets {
		if target.MySQL == nil {
			return nil, usagef("--node names a SQLite file: give the DSN of a Galera node")
		}
		if nodes[i], err = target.Store(); err != nil {
			return nil, err
		}
		defer nodes[i].Close()
	}
	return doctor.Examine(cmd.Context(), db, name, nodes)
}
