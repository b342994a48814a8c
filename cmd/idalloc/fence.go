package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
)

func newFenceCommand() *cobra.Command {
	var request admin.FenceRequest
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "fence [NAME...]",
		Short: "Skip sequences and workers past writes that the database has lost",
		Long: "Run this after restoring a backup, before any process starts. Each sequence skips from one to two times\n" +
			"its failover_gap, and each worker about two hours. A sequence that cycles may wrap, and skips half a lap at most.\n" +
			"With names, the other sequences stay where they are, unless a fence is due anyway, as after a restored dump.\n" +
			"After a failover to another server, processes fence by themselves.",
		Example: "  idalloc fence --dry-run\n" +
			"  idalloc fence --skip orders=5000000 --skip invoices=2000   # all sequences; these two by more than they have used since the backup\n" +
			"  idalloc fence orders --skip 5000000                        # orders alone, unless a fence is due",
		Args: func(cmd *cobra.Command, names []string) (err error) {
			for i := 0; i < len(names) && err == nil; i++ {
				err = validName(cmd, names[i:i+1])
			}
			return err
		},
		RunE: func(cmd *cobra.Command, names []string) error {
			request.Only = names
			return withStore(cmd, func(db *admindb.DB) error { return fence(cmd, db, request, dryRun) })
		},
	}
	cmd.Flags().Var(skipFlag{&request}, "skip", "skip at least N IDs in place of the failover_gap: in each sequence, or with NAME=N in that one; may be repeated")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show how far each sequence would jump, and change nothing")
	addYesFlag(cmd)
	return cmd
}

type skipFlag struct{ request *admin.FenceRequest }

func (f skipFlag) String() string { return "" }
func (f skipFlag) Type() string   { return "[NAME=]N" }

func (f skipFlag) Set(text string) error {
	equals := strings.LastIndexByte(text, '=') // a name may have one too
	skip := count{max: math.MaxInt64}
	switch err := skip.Set(text[equals+1:]); {
	case err != nil:
		return err
	case equals >= 0:
		f.request.Skips = append(f.request.Skips, admin.NamedSkip{Name: strings.TrimSpace(text[:equals]), Skip: skip.value})
	case f.request.Skip != 0 && f.request.Skip != skip.value:
		return errors.New("there is a skip for all sequences already: write NAME=N for a single one")
	default:
		f.request.Skip = skip.value
	}
	return nil
}

func fence(cmd *cobra.Command, db *admindb.DB, request admin.FenceRequest, dryRun bool) error {
	plan, err := admin.PlanFence(cmd.Context(), db, request)
	if err != nil {
		return err
	}
	if plan.LeftOut > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "sequences left out: %d. After a restore, each one that was used since the backup needs a fence too.\n", plan.LeftOut)
	}
	if dryRun {
		return printJumps(cmd, plan.Jumps)
	}
	if err := confirmation(cmd)(plan.Risks()); err != nil {
		return err
	}
	fenced, err := plan.Apply(cmd.Context(), db)
	if err != nil {
		return err
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, fenced)
	}
	out := newTable(cmd.OutOrStdout(), table.Row{"biz_tag", "max_id before", "max_id", "exhausted"})
	for _, seq := range fenced {
		out.AppendRow(table.Row{printable(seq.Name), seq.Before, seq.After, strconv.FormatBool(seq.Exhausted)})
	}
	out.Render()
	return nil
}

func printJumps(cmd *cobra.Command, jumps []admin.Jump) error {
	ending := 0
	for _, jump := range jumps {
		if jump.Ends != admin.GoesOn {
			ending++
		}
	}
	defer fmt.Fprintf(cmd.ErrOrStderr(), "dry run, nothing was changed (sequences that could end: %d)\n", ending)
	if wantsJSON(cmd) {
		return printJSON(cmd, jumps)
	}
	out := newTable(cmd.OutOrStdout(), table.Row{"biz_tag", "max_id", "jumps to at least", "at most", "ends"})
	for _, jump := range jumps {
		out.AppendRow(table.Row{printable(jump.Name), jump.MaxID, jump.Nearest, jump.Farthest, jump.Ends})
	}
	out.Render()
	return nil
}
