package main

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/compare/outage"
	"github.com/idalloc/idalloc/internal/compare/report"
	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/internal/sequence"
)

func newDrillCommand() *cobra.Command {
	var fallback string
	cmd := &cobra.Command{
		Use:   "drill",
		Short: "Watch IDs keep coming through a database outage, in about 15 seconds",
		Long: `Draws IDs from a scratch sequence, cuts its own link to the database, and restores it. The server
and your sequences are left alone. Without a MySQL DSN it runs on a temporary SQLite file.

It exits 1 on a duplicate or a failed call, or if numbers do not come back.`,
		Example: `  idalloc drill
  idalloc drill --dsn 'app:secret@tcp(db:3306)/shop'
  idalloc drill --fallback none`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			chosen := sequence.Fallback(strings.ToLower(strings.TrimSpace(fallback)))
			if !slices.Contains([]sequence.Fallback{sequence.FallbackSnowflake, sequence.FallbackSnowflake53, sequence.FallbackNone}, chosen) {
				return usagef("--fallback is %q: give snowflake, snowflake53 or none", fallback)
			}
			return runDrill(cmd, outage.Drill(chosen))
		},
	}
	cmd.Flags().StringVar(&fallback, "fallback", string(sequence.FallbackSnowflake53), "what to serve once the buffers are empty: snowflake, snowflake53 or none")
	return cmd
}

func runDrill(cmd *cobra.Command, plan outage.Plan) (err error) {
	server, err := measuredServer(cmd)
	if err != nil {
		return err
	}
	db, err := scratch.Open(cmd.Context(), server)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	live := cmd.OutOrStdout()
	if wantsJSON(cmd) {
		live = io.Discard
	}
	show := report.NewDrill(live, db.Server, plan)
	result, err := outage.Run(cmd.Context(), db, plan, show.Tick)
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return errors.Join(printJSON(cmd, result), result.Err())
	}
	return errors.Join(show.Verdict(result), result.Err())
}
