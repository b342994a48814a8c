package main

import (
	"cmp"
	"fmt"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/adopt"
)

// An adoptionStatus is an adoption's JSON.
type adoptionStatus struct {
	movedIn
	Stage adopt.Stage `json:"stage,omitempty"`
	// AutoIncrement is the lowest of the tables'.
	AutoIncrement int64             `json:"auto_increment,string,omitempty"`
	Tables        []adoptedTable    `json:"tables"`
	Referrers     []referringColumn `json:"referring_columns,omitempty"`
	OldWriters    string            `json:"old_writers,omitempty"`
	Writing       *bool             `json:"old_writers_write,omitempty"`
	Statements    []string          `json:"statements,omitempty"`
	Steps         []string          `json:"steps"`
	WayBack       string            `json:"way_back"`
	Problem       string            `json:"problem,omitempty"`
}

type adoptedTable struct {
	Column        string `json:"column"`
	Server        string `json:"server,omitempty"`
	AutoIncrement int64  `json:"auto_increment,string,omitempty"`
}

type referringColumn struct {
	Column  string `json:"column"`
	Server  string `json:"server,omitempty"`
	Type    string `json:"type"`
	Guessed bool   `json:"by_name"`
}

func (f *adoptFlags) statusOf(a *adopt.Adoption) adoptionStatus {
	status := adoptionStatus{movedIn: movedIn{a.Action, statusOf(a.Record)}, AutoIncrement: a.AutoIncrement(), Statements: a.Statements}
	for _, t := range a.Tables {
		status.Tables = append(status.Tables, adoptedTable{t.Key().Column.String(), t.Server.Address, t.Counter})
	}
	for _, r := range a.Referrers {
		status.Referrers = append(status.Referrers, referringColumn{r.Key().Column.String(), r.Server.Address, r.Type, r.Guessed})
	}
	if a.Problem != nil {
		status.Action, status.Problem = "skip", a.Problem.Error()
		return status
	}
	status.Stage, status.Steps, status.WayBack = a.Stage(), a.Steps(), a.WayBack()
	if f.undo {
		status.Steps = a.StepsBack()
	} else if f.atOnce {
		status.Steps = a.StepsAtOnce()
	}
	if f.status {
		status.OldWriters, status.Writing = a.OldWriters(), new(a.Writing())
	}
	return status
}

func (f *adoptFlags) printOne(cmd *cobra.Command, a *adopt.Adoption) error {
	printNotes(cmd, a.Notes)
	switch {
	case f.status:
	case f.dryRun:
		printNotes(cmd, []string{"dry run, nothing was changed"})
	case a.Action == admin.Unchanged && (f.finishes() || f.undo):
		printNotes(cmd, []string{fmt.Sprintf("%s already, so nothing was changed", a.Stage())})
	case a.Action == admin.Unchanged:
		printNotes(cmd, []string{"adopted before, so nothing was changed"})
	}
	status := f.statusOf(a)
	if wantsJSON(cmd) {
		return printJSON(cmd, status)
	}
	out, r, columns := cmd.OutOrStdout(), a.Record, printable(a.Columns())
	switch {
	case status.Stage == adopt.Finished:
		fmt.Fprintf(out, "%q goes on at %d, and %s assigns no more IDs.\n", r.Name, r.MaxID, columns)
	case status.Stage == adopt.SideBySide && a.HasEmptyRoom():
		fmt.Fprintf(out, "%q hands out nothing. Writers that leave %s to AUTO_INCREMENT go on at %d.\n", r.Name, columns, status.AutoIncrement)
	case status.Stage == adopt.SideBySide:
		fmt.Fprintf(out, "%q hands out %d to %d. Writers that leave %s to AUTO_INCREMENT go on at %d.\n", r.Name, r.MaxID, r.MaxValue.Int64, columns, status.AutoIncrement)
	default:
		fmt.Fprintf(out, "%q and %s: %s.\n", r.Name, columns, status.Stage)
	}
	if f.status {
		fmt.Fprintf(out, "Stage: %s. Old writers: %s.\n", status.Stage, printable(status.OldWriters))
	}
	printStatements(cmd, a)
	fmt.Fprint(out, "\nRemaining steps:\n")
	for i, step := range status.Steps {
		fmt.Fprintf(out, "%3d. %s\n", i+1, step)
	}
	if !f.undo && status.Stage != adopt.NotAdopted {
		fmt.Fprintf(out, "\nThe way back: %s\n", status.WayBack)
	}
	return nil
}

func printStatements(cmd *cobra.Command, a *adopt.Adoption) {
	for _, statement := range a.Statements {
		fmt.Fprintln(cmd.OutOrStdout(), printable(statement))
	}
}

func (f *adoptFlags) printAll(cmd *cobra.Command, all []*adopt.Adoption) (err error) {
	statuses := make([]adoptionStatus, len(all))
	var remarks adopt.Remarks
	var skipped []string
	out := newTable(cmd.OutOrStdout(), table.Row{"biz_tag", "columns", "action", "stage", "numbers", "used", "auto_increment", "old writers"})
	out.SetColumnConfigs([]table.ColumnConfig{{Name: "action", Hidden: f.status}, {Name: "old writers", Hidden: !f.status}})
	for i, a := range all {
		s := f.statusOf(a)
		statuses[i] = s
		var numbers, used, counter string
		if a.Problem != nil {
			if skipped = append(skipped, fmt.Sprintf("skipped %q: %s", s.Name, printable(s.Problem))); a.Failed() {
				err = errReported
			}
		} else if a.HasEmptyRoom() {
			numbers = "none"
		} else if s.Stage != adopt.NotAdopted {
			if numbers, used = fmt.Sprintf("from %d", s.MaxID), s.usedText(); s.MaxValue != nil {
				numbers = fmt.Sprintf("%d to %d", s.MaxID, *s.MaxValue)
			}
		}
		for _, note := range a.Notes {
			if a.Problem == nil {
				remarks.Add(s.Name, printable(note))
			}
		}
		if s.AutoIncrement > 0 {
			counter = fmt.Sprint(s.AutoIncrement)
		}
		out.AppendRow(table.Row{printable(s.Name), printable(a.Columns()), s.Action, s.Stage, numbers, used, counter, printable(s.OldWriters)})
	}
	notes := remarks.Lines()
	switch {
	case len(all) == 0:
		notes = append(notes, "There is no table to do that with.")
	case f.dryRun:
		notes = append(notes, "dry run, nothing was changed")
	case len(skipped) == len(all):
	case f.atOnce && f.undo:
		notes = append(notes, "Now start the old version of the application, and drop the sequences that have no numbers.")
	case f.atOnce:
		notes = append(notes, "Now start the application, with each writer taking its IDs from these sequences.")
	case f.undo:
		notes = append(notes, "Now deploy the old writers, one by one.")
	case !f.status && !f.finish:
		notes = append(notes, "Now move the writers over, see with `idalloc adopt --status` that no old one is left, and run `idalloc adopt --all --finish`.")
	}
	if wantsJSON(cmd) {
		err = cmp.Or(printJSON(cmd, statuses), err)
	} else if len(all) > 0 {
		out.Render()
		for _, a := range all {
			printStatements(cmd, a)
		}
	}
	printNotes(cmd, append(notes, skipped...))
	return err
}
