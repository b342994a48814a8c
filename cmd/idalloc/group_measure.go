package main

import "github.com/spf13/cobra"

func measureCommands() []*cobra.Command { return nil }
