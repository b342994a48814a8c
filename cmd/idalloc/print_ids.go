package main

import (
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"
)

type nextFunc func(context.Context) (int64, error)

// printIDs prints n IDs, or those that come before an error.
func printIDs(cmd *cobra.Command, n int64, next nextFunc) error {
	const idsPerWrite = 4096
	ctx, out := cmd.Context(), newIDWriter(cmd)
	for ; n > 0; n -= idsPerWrite {
		for range min(n, idsPerWrite) {
			id, err := next(ctx)
			if err != nil {
				return errors.Join(err, out.flush())
			}
			out.add(id)
		}
		if err := errors.Join(out.flush(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func printPaced(cmd *cobra.Command, n int64, every time.Duration, next nextFunc) error {
	ctx, out := cmd.Context(), newIDWriter(cmd)
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		id, err := next(ctx)
		if err != nil {
			return err
		}
		out.add(id)
		n--
		if err := out.flush(); err != nil || n == 0 {
			return err
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// An idWriter prints IDs one a line, bare or as {"id":"1"}.
type idWriter struct {
	out  io.Writer
	json bool
	text []byte
}

func newIDWriter(cmd *cobra.Command) *idWriter {
	return &idWriter{out: cmd.OutOrStdout(), json: wantsJSON(cmd)}
}

func (w *idWriter) add(id int64) {
	if w.json {
		w.text = append(strconv.AppendInt(append(w.text, `{"id":"`...), id, 10), "\"}\n"...)
	} else {
		w.text = append(strconv.AppendInt(w.text, id, 10), '\n')
	}
}

func (w *idWriter) flush() error {
	_, err := w.out.Write(w.text)
	w.text = w.text[:0]
	return err
}
