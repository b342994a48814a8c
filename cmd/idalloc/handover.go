package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/handover"
)

func newHandoverCommand() *cobra.Command {
	var to *serverFlags
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "handover --to DSN",
		Short: "Let a replica take over in a planned switchover, with no fence",
		Long: "Run this after SET GLOBAL read_only = ON on the old primary (--dsn), and before you promote its replica (--to).\n" +
			"The sequences then go on with no skip. It writes one row on the old primary, so it needs CONNECTION_ADMIN there\n" +
			"and comes before super_read_only. If any other server takes writes next, the old one included, that server fences.",
		Example: "  idalloc handover --dsn 'admin@tcp(db1:3306)/shop' --password-file admin.pw \\\n" +
			"    --to 'admin@tcp(db2:3306)/shop' --to-password-file admin.pw",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			successor, err := to.target()
			if err != nil {
				return err
			}
			if _, given := givenDSN(cmd); !given {
				return usagef("give the old primary with --dsn")
			}
			old, err := targetOf(cmd)
			switch {
			case err != nil:
				return err
			case old.MySQL == nil || successor.MySQL == nil:
				return usagef("a SQLite file has no replicas: give MySQL or MariaDB servers with --dsn and --to")
			case timeout <= 0:
				return usagef("--timeout must be above 0, such as 30s")
			}
			return onTarget(old, func(primary *admindb.DB) error {
				return onTarget(successor, func(replica *admindb.DB) error { return handOver(cmd, primary, replica, timeout) })
			})
		},
	}
	to = addServerFlags(cmd, "to", "the replica that is about to be promoted, as a `DSN`")
	cmd.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long to wait for the handover to reach the replica")
	return cmd
}

func handOver(cmd *cobra.Command, primary, replica *admindb.DB, timeout time.Duration) error {
	result, err := handover.Run(cmd.Context(), primary, replica, timeout)
	switch {
	case err != nil:
		return err
	case wantsJSON(cmd):
		return printJSON(cmd, result)
	case result.Written:
		fmt.Fprintf(cmd.ErrOrStderr(), "Handed over: %s has every reservation, and goes on with no skip once it is promoted.\n", replica.Address())
	case result.FenceEnabled:
		fmt.Fprintf(cmd.ErrOrStderr(), "Handed over already: the tables name %s, and it has them. If that is from no earlier handover,\n"+
			"but from its time as primary before a failover, run `idalloc fence` when you have promoted it.\n", replica.Address())
	default:
		fmt.Fprintf(cmd.ErrOrStderr(), "The fence is off, so nothing was handed over. Let %s catch up before you promote it.\n", replica.Address())
	}
	return nil
}
