package main

import (
	"encoding/json"
	"io"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"
)

func wantsJSON(cmd *cobra.Command) bool { return cmd.Flag("json").Value.String() == "true" }

func printJSON[T any](cmd *cobra.Command, result T) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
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
