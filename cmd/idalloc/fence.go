package main

import (
	"fmt"
	"math"
	"strconv"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

type fencedSequence struct {
	Name      string `json:"biz_tag"`
	Before    int64  `json:"max_id_before,string"`
	After     int64  `json:"max_id,string"`
	Exhausted bool   `json:"exhausted"`
}

func newFenceCommand() *cobra.Command {
	skip := count{max: math.MaxInt64}
	cmd := &cobra.Command{
		Use:   "fence",
		Short: "Skip all sequences and workers past writes that the database has lost",
		Long: "Run this after restoring a backup, before any process starts. Each sequence that does not cycle skips\n" +
			"from one to two times its failover_gap, and each worker about two hours. After a failover to\n" +
			"another server, processes do this by themselves.",
		Example: "  idalloc fence\n  idalloc fence --skip 5000000000   # more IDs than any sequence can have used since the backup",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withStore(cmd, func(db *sqlstore.Store) error {
				return fence(cmd, db, store.Fence{Manual: true, Skip: skip.value})
			})
		},
	}
	cmd.Flags().Var(&skip, "skip", "skip at least this many IDs in each sequence, in place of its failover_gap")
	addYesFlag(cmd)
	return cmd
}

func fence(cmd *cobra.Command, db *sqlstore.Store, fence store.Fence) error {
	ctx := cmd.Context()
	records, err := db.Records(ctx)
	if err != nil {
		return err
	}
	risks := []string{"Every sequence that does not cycle skips ahead, for good."}
	before := make(map[string]int64, len(records))
	for _, record := range records {
		before[record.Name] = record.MaxID
		if record.Left() > 0 && fence.MoveRow(record.Row, 1).Left() == 0 {
			risks = append(risks, fmt.Sprintf("This may use up %q, which has %d IDs left: raise its bound first, or skip fewer.", record.Name, record.Left()))
		}
	}
	if err := confirmation(cmd)(risks); err != nil {
		return err
	}
	if _, err := db.Fence(ctx, fence); err != nil {
		return err
	}
	if records, err = db.Records(ctx); err != nil {
		return fmt.Errorf("fenced, but cannot show the result: %w", err)
	}
	fenced := make([]fencedSequence, len(records))
	for i, record := range records {
		fenced[i] = fencedSequence{record.Name, before[record.Name], record.MaxID, !record.Cycle && record.Left() == 0}
	}
	if wantsJSON(cmd) {
		return printJSON(cmd, fenced)
	}
	out := newTable(cmd.OutOrStdout(), table.Row{"biz_tag", "max_id before", "max_id", "exhausted"})
	for _, sequence := range fenced {
		out.AppendRow(table.Row{sequence.Name, sequence.Before, sequence.After, strconv.FormatBool(sequence.Exhausted)})
	}
	out.Render()
	return nil
}
