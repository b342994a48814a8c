package admin

import (
	"fmt"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// Steps returns what is left to do, in order.
func (a Adopted) Steps() []string {
	name, column := Shell(a.Record.Name), Shell(a.Column.String())
	check := fmt.Sprintf("Run `idalloc doctor %s --table %s`.", name, column)
	if a.Record.Fallback == sequence.FallbackNone {
		check += fmt.Sprintf(" If every column holds snowflake IDs, `idalloc alter %s --fallback snowflake` keeps IDs coming in an outage.", name)
	}
	if a.AutoIncrement == 0 {
		return []string{check}
	}
	remove := fmt.Sprintf("Take AUTO_INCREMENT off, so that a forgotten writer fails instead of taking an ID: %s. "+
		"This copies the table, so use an online schema change tool on a large one; repeat any COMMENT, and under foreign keys SET foreign_key_checks = 0 first.", a.modify(""))
	if !a.SideBySide() {
		return []string{remove, check}
	}
	bound := "none"
	if capacity := a.Column.Capacity(); capacity < sequence.FallbackFloor {
		bound = fmt.Sprint(capacity)
	}
	return []string{
		fmt.Sprintf("Have each writer take its IDs from %q and insert them. Old and new writers may run side by side, "+
			"but IDs do not follow the order of insertion meanwhile.", a.Record.Name),
		"Make sure that no old writer is left: run this command again, and see that AUTO_INCREMENT has stopped moving.",
		fmt.Sprintf("Move the sequence above the old writers' rows: `idalloc alter %s --max-value %s --yes && idalloc advance %[1]s --past %[3]s --yes`", name, bound, column),
		remove,
		check,
	}
}

// WayBack says how to return to AUTO_INCREMENT.
func (a Adopted) WayBack() string {
	later := fmt.Sprintf("stop the new writers, run %s, and start the old ones. If the column holds a fallback ID by then, they go on from that ID.",
		a.modify(" AUTO_INCREMENT"))
	if !a.SideBySide() {
		return later
	}
	return "before step 3, just deploy the old writers again; their counter is above all of the sequence's numbers. After it, " + later
}

func (a Adopted) modify(attribute string) string {
	return fmt.Sprintf("ALTER TABLE %s MODIFY %s %s NOT NULL%s", a.Column.QuotedTable(), sqlstore.Quote(a.Column.Name), a.Column.Type, attribute)
}
