package main

import "github.com/spf13/cobra"

// ungrouped are the commands that have no place in a group of the help yet.
var ungrouped []func() *cobra.Command

func addCommands(root *cobra.Command) {
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Draw IDs:", []*cobra.Command{newNextCommand(), newServeCommand()}},
		{"Administer:", []*cobra.Command{
			newMigrateCommand(), newCreateCommand(), newListCommand(), newShowCommand(), newAlterCommand(), newAdvanceCommand(), newDropCommand(),
			newSQLCommand(), newDoctorCommand(), newImportCommand(), newAdoptCommand(), newFenceCommand(), newWorkersCommand(),
		}},
		{"Snowflake, vesta and UUID:", []*cobra.Command{
			newGenCommand(), newDecodeCommand(), newMakeCommand(), newLayoutsCommand(), newMaskCommand(), newUnmaskCommand(),
		}},
		{"Measure:", []*cobra.Command{newCompareCommand(), newDrillCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(newVersionCommand())
	for _, newCommand := range ungrouped {
		root.AddCommand(newCommand())
	}
}
