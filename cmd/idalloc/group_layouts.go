package main

import "github.com/spf13/cobra"

func layoutCommands() []*cobra.Command { return nil }
