package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/admin/connect"
)

// A patternsFlag keeps every value that it is given.
type patternsFlag []admindb.Column

func (p *patternsFlag) Set(text string) error {
	pattern, err := admindb.ParseColumn(text)
	*p = append(*p, pattern)
	return err
}

func (p *patternsFlag) String() string { return "" }
func (p *patternsFlag) Type() string   { return "table.column" }

// tableFlags name the user's columns, and the servers that hold them.
type tableFlags struct {
	name     string
	patterns patternsFlag
	// ignored are columns that only seem to refer to those.
	ignored patternsFlag
	servers *serverFlags
}

// addTableFlags adds --NAME for columns, --ignore-column, and --table-dsn with its password and CA.
func addTableFlags(cmd *cobra.Command, name, usage string) *tableFlags {
	f := &tableFlags{name: name}
	cmd.Flags().Var(&f.patterns, name, usage+"; may be repeated, and takes * as in 'shop_*.orders_*.id'")
	cmd.Flags().Var(&f.ignored, "ignore-column", "a column that only seems by its name to refer to the key, and need not hold its IDs; may be repeated, and takes *")
	f.servers = addServerFlags(cmd, "table-dsn", "the `DSN` of a server that holds the tables; may be repeated (default --dsn)")
	return f
}

// refuseServersAlone is for commands that have no remembered columns to look for on them.
func (f *tableFlags) refuseServersAlone() error {
	if len(f.patterns) == 0 && f.servers.given() {
		return usagef("--table-dsn goes with --%s", f.name)
	}
	if len(f.patterns) == 0 && len(f.ignored) > 0 {
		return usagef("--ignore-column goes with --%s", f.name)
	}
	return nil
}

// withServers runs work on the store and the servers that the flags name.
func (f *tableFlags) withServers(cmd *cobra.Command, work func(*admindb.DB, *columns.Servers) error) error {
	target, err := targetOf(cmd)
	if err != nil {
		return err
	}
	return f.onTarget(cmd, target, work)
}

func (f *tableFlags) onTarget(cmd *cobra.Command, target connect.Target, work func(*admindb.DB, *columns.Servers) error) error {
	others, err := f.servers.targets()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(others, func(other connect.Target) bool { return other.MySQL == nil }) {
		return usagef("--table-dsn is for MySQL: the tables of a SQLite file are found only if --dsn names it")
	}
	return onTarget(target, func(db *admindb.DB) (err error) {
		servers := columns.NewServers(db, target.MySQL)
		servers.Progress = tableProgress(cmd)
		servers.SetAside(f.ignored)
		defer func() { err = errors.Join(err, servers.Close()) }()
		for _, other := range others {
			if err := servers.Add(other.MySQL); err != nil {
				return err
			}
		}
		return work(db, servers)
	})
}

// find returns the columns that the flags match, or nil if none are given.
func (f *tableFlags) find(cmd *cobra.Command, servers *columns.Servers) (*columns.Selection, error) {
	if len(f.patterns) == 0 {
		return nil, nil
	}
	selection, err := servers.Find(cmd.Context(), f.patterns)
	if err == nil {
		err = servers.CheckSetAside()
	}
	return &selection, err
}

// tableProgress prints whole lines, which suit a log as well as a terminal: one
// a second, and one at the end of a task over many tables.
func tableProgress(cmd *cobra.Command) func(task string, done, total int) {
	const many = 50
	last := time.Now()
	return func(task string, done, total int) {
		if done < total && time.Since(last) >= time.Second && done > 1 || done == total && total >= many {
			last = time.Now()
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: %d of %d tables\n", task, done, total)
		}
	}
}
