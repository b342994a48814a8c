package main

import (
	"bufio"
	"cmp"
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
	json *jsonLines[idLine]
	text []byte
	err  error
}

type idLine struct {
	ID int64 `json:"id,string"`
}

func newIDWriter(cmd *cobra.Command) *idWriter {
	return &idWriter{out: cmd.OutOrStdout(), json: newJSONLines[idLine](cmd)}
}

func (w *idWriter) add(id int64) {
	if w.json == nil {
		w.text = strconv.AppendInt(w.text, id, 10)
	} else if w.err == nil {
		w.text, w.err = w.json.append(w.text, idLine{id})
	}
	w.text = append(w.text, '\n')
}

func (w *idWriter) flush() error {
	_, err := w.out.Write(w.text)
	w.text = w.text[:0]
	return cmp.Or(w.err, err)
}

// printTexts prints n texts, or those that come before an error. With --json it prints what object makes of each.
func printTexts[T any](cmd *cobra.Command, n int64, next func() (string, error), object func(string) T) error {
	ctx, json, out := cmd.Context(), newJSONLines[T](cmd), bufio.NewWriter(cmd.OutOrStdout())
	for ; n > 0 && ctx.Err() == nil; n-- {
		text, err := next()
		line := append(out.AvailableBuffer(), text...)
		if err == nil && json != nil {
			line, err = json.append(line[:0], object(text))
		}
		if err == nil {
			_, err = out.Write(append(line, '\n'))
		}
		if err != nil {
			return cmp.Or(out.Flush(), err)
		}
	}
	return cmp.Or(out.Flush(), ctx.Err())
}
