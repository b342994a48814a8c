package main

import (
	"github.com/go-sql-driver/mysql"
	"github.com/spf13/cobra"
)

func measureCommands() []*cobra.Command {
	return []*cobra.Command{newCompareCommand(), newDrillCommand()}
}

// measuredServer returns the MySQL server that the flags name, or nil. Measurements never use
// the user's SQLite file, so there is no default to announce.
func measuredServer(cmd *cobra.Command) (*mysql.Config, error) {
	if _, given := givenDSN(cmd); !given && !cmd.Flag("password-file").Changed && !cmd.Flag("tls-ca").Changed {
		return nil, nil
	}
	target, err := targetOf(cmd)
	return target.MySQL, err
}
