package main

import "github.com/spf13/cobra"

// The help lists commands as they stand here, the everyday ones first.
func init() { cobra.EnableCommandSorting = false }

func addCommands(root *cobra.Command) {
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Everyday:", []*cobra.Command{
			newNextCommand(), newCreateCommand(), newListCommand(), newShowCommand(), newAlterCommand(), newDoctorCommand(), newServeCommand(),
		}},
		{"Define and change:", []*cobra.Command{
			newMigrateCommand(), newSeriesCommand(), newGaplessCommand(), newExportCommand(), newApplyCommand(), newAdvanceCommand(), newDropCommand(),
			newSQLCommand(), newProcedureCommand(),
		}},
		{"Move in:", []*cobra.Command{newAdoptCommand(), newImportCommand()}},
		{"Failover and regions:", []*cobra.Command{newHandoverCommand(), newFenceCommand(), newWorkersCommand(), newSiteCommand()}},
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
}
