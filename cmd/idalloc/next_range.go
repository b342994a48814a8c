package main

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/admin/connect"
	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
)

type numberRange struct {
	First       int64 `json:"first,string"`
	Last        int64 `json:"last,string"`
	IncrementBy int64 `json:"increment_by,string"`
	Count       int64 `json:"count"`
}

// printRange reserves the numbers in one piece, and prints the first and the last.
func (f *nextFlags) printRange(cmd *cobra.Command, target connect.Target, name string) (err error) {
	if err := reserve.CheckRange(f.count.value); err != nil {
		return err
	}
	var controls settings.Controls
	ctx := cmd.Context()
	ids, err := target.Allocator(ctx, allocator.WithoutFallback(), logTo(cmd, slog.LevelWarn), settings.WithControls(&controls))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ids.Close()) }()
	if f.create {
		if _, err := ids.Ensure(ctx, name); err != nil {
			return err
		}
	}
	state := reserve.State{Row: sequence.Row{Name: name}}
	taken, err := state.ReserveRange(ctx, controls.Store(), reserve.Exactly(f.count.value))
	switch {
	case err != nil:
		return err
	case wantsJSON(cmd):
		return printJSON(cmd, numberRange{taken.First, taken.Last(), taken.Increment, taken.Count})
	case taken.Increment != 1:
		printNotes(cmd, []string{fmt.Sprintf("the numbers go in steps of %d: those between are not reserved", taken.Increment)})
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), taken.First, taken.Last())
	return err
}
