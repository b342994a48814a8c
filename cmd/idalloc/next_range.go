package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/engine/bulk"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// rangeTimeout leaves time for a lock wait, and for a fence of many sequences.
const rangeTimeout = 15 * time.Second

type numberRange struct {
	First       int64 `json:"first,string"`
	Last        int64 `json:"last,string"`
	IncrementBy int64 `json:"increment_by,string"`
	Count       int64 `json:"count"`
}

// printRange reserves the numbers in one piece, and prints the first and the last.
func (f *nextFlags) printRange(cmd *cobra.Command, db *admindb.DB, name string) error {
	// A server that is silent must end in an error, since a script waits for the answer.
	ctx, cancel := context.WithTimeout(cmd.Context(), rangeTimeout)
	defer cancel()
	if _, err := db.Check(ctx); err != nil && !errors.Is(err, store.ErrOtherServer) {
		return explainSilence(err)
	}
	taken, err := bulk.Reserve(ctx, db, name, f.count.value)
	if errors.Is(err, store.ErrNotFound) && f.create {
		if err = sequence.RefuseReserved(name); err == nil {
			err = db.Create(ctx, name)
		}
		if err == nil {
			taken, err = bulk.Reserve(ctx, db, name, f.count.value)
		}
	}
	switch {
	case err != nil:
		return explainSilence(err)
	case wantsJSON(cmd):
		return printJSON(cmd, numberRange{taken.First, taken.Last(), taken.Increment, taken.Count})
	case taken.Increment != 1:
		printNotes(cmd, []string{fmt.Sprintf("the numbers go in steps of %d: those between are not reserved", taken.Increment)})
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), taken.First, taken.Last())
	return err
}

func explainSilence(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the database did not answer within %s, and a range has no fallback: try again when it is back", rangeTimeout)
	}
	return err
}
