package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/admin/doctor"
)

func newDoctorCommand() *cobra.Command {
	var tables *tableFlags
	var nodes *serverFlags
	cmd := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Check the database, the sequences and the columns that take their IDs",
		Long: "Check the schema, this user's rights, durability, replication, the binlog format, the workers, and the sequences with the\n" +
			"columns that they remember, or only the one named. It changes nothing. Each finding comes with its remedy,\n" +
			"and a danger makes it exit with 1.",
		Example: "  idalloc doctor\n  idalloc doctor orders --table orders.id",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			return validName(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			name := ""
			if len(args) > 0 {
				name = args[0]
			}
			return tables.withServers(cmd, func(db *admindb.DB, servers *columns.Servers) error {
				findings, err := examine(cmd, db, name, nodes)
				if err != nil {
					return err
				}
				ofColumns, err := doctor.ExamineColumns(cmd.Context(), db, servers, name, tables.patterns)
				if err != nil {
					return err
				}
				return printFindings(cmd, append(findings, ofColumns...))
			})
		},
	}
	tables = addTableFlags(cmd, "table", "also check this column and those that refer to it")
	nodes = addServerFlags(cmd, "node", "another node of the Galera cluster, as a `DSN`, to compare server_ids; may be repeated")
	return cmd
}

func printFindings(cmd *cobra.Command, findings []doctor.Finding) error {
	counts := map[doctor.Level]int{}
	for _, finding := range findings {
		counts[finding.Level]++
		if wantsJSON(cmd) {
			continue
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%-8s %s: %s\n", finding.Level, finding.Check, printable(finding.Detail))
		if finding.Remedy != "" {
			fmt.Fprintf(cmd.OutOrStdout(), "%8s remedy: %s\n", "", printable(finding.Remedy))
		}
	}
	if wantsJSON(cmd) {
		if err := printJSON(cmd, findings); err != nil {
			return err
		}
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "dangers: %d, warnings: %d\n", counts[doctor.Danger], counts[doctor.Warning])
	if counts[doctor.Danger] > 0 {
		return errReported
	}
	return nil
}
