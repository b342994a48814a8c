package main

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"
)

func wantsJSON(cmd *cobra.Command) bool { return cmd.Flag("json").Value.String() == "true" }

// printJSON prints a command's one result.
func printJSON[T any](cmd *cobra.Command, result T) error {
	encoder := newJSONEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// A jsonLines prints many results, each as an object on one line.
type jsonLines[T any] struct {
	encoder *json.Encoder
	text    bytes.Buffer
	result  T // encoded from here, which saves an allocation a line
}

// newJSONLines returns nil without --json.
func newJSONLines[T any](cmd *cobra.Command) *jsonLines[T] {
	if !wantsJSON(cmd) {
		return nil
	}
	lines := &jsonLines[T]{}
	lines.encoder = newJSONEncoder(&lines.text)
	return lines
}

// append adds a result's line to text, without the line's end.
func (l *jsonLines[T]) append(text []byte, result T) ([]byte, error) {
	l.text.Reset()
	l.result = result
	err := l.encoder.Encode(&l.result)
	return append(text, bytes.TrimSuffix(l.text.Bytes(), []byte("\n"))...), err
}

func newJSONEncoder(out io.Writer) *json.Encoder {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder
}

// newTable returns a borderless table, which Render writes to out.
func newTable(out io.Writer, header table.Row) table.Writer {
	writer := table.NewWriter()
	writer.SetOutputMirror(out)
	writer.SuppressTrailingSpaces()
	style := writer.Style()
	style.Options = table.OptionsNoBordersAndSeparators
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	if len(header) > 0 {
		writer.AppendHeader(header)
	}
	return writer
}
