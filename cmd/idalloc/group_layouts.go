package main

import "github.com/spf13/cobra"

func layoutCommands() []*cobra.Command {
	return []*cobra.Command{
		newGenCommand(), newDecodeCommand(), newMakeCommand(), newLayoutsCommand(), newMaskCommand(), newUnmaskCommand(),
	}
}
