package main

import (
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/migrations"
)

var gooseAnnotation = regexp.MustCompile(`(?m)^-- \+goose.*\n`)

// printGaplessSchema prints the one migration that package gapless needs.
func printGaplessSchema(cmd *cobra.Command) error {
	migration, err := migrations.FS.ReadFile("mysql/00007_gapless.sql")
	if err != nil {
		return err
	}
	script := gooseAnnotation.ReplaceAllString(string(migration), "")
	if wantsJSON(cmd) {
		return printJSON(cmd, map[string]string{"sql": script})
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), script)
	return err
}
