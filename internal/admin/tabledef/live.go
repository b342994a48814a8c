package tabledef

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/mysqldb"
)

var (
	columnLine = regexp.MustCompile("(?m)^  `((?:[^`]|``)+)` (.*?),?$")
	checkLine  = regexp.MustCompile("(?m)^  CONSTRAINT `((?:[^`]|``)+)` (CHECK .*?),?$")
)

// A Definition is a table as SHOW CREATE TABLE has it. That is used because
// MariaDB's information_schema hides constraints from users with few rights.
type Definition struct{ Columns, Checks []Item }

// Read returns columns with their names in lower case, and each item's sql without its name.
func Read(ctx context.Context, d mysqldb.Database, quotedTable string) (Definition, error) {
	var name, text string
	if err := d.DB.QueryRowContext(ctx, "SHOW CREATE TABLE "+quotedTable).Scan(&name, &text); err != nil {
		return Definition{}, d.Store.Explain(err)
	}
	var found Definition
	for _, line := range columnLine.FindAllStringSubmatch(text, -1) {
		found.Columns = append(found.Columns, Item{strings.ToLower(strings.ReplaceAll(line[1], "``", "`")), line[2]})
	}
	for _, line := range checkLine.FindAllStringSubmatch(text, -1) {
		found.Checks = append(found.Checks, Item{line[1], line[2]})
	}
	return found, nil
}

// MissingChecks returns the constraints that id_alloc lacks or does not
// enforce. Those of a migration that it has not had yet are not missed.
func MissingChecks(ctx context.Context, d mysqldb.Database) ([]Item, error) {
	table, err := readAllocTable()
	if err != nil {
		return nil, err
	}
	found, err := Read(ctx, d, "id_alloc")
	if err != nil {
		return nil, err
	}
	enforced := slices.DeleteFunc(found.Checks, func(check Item) bool { return strings.Contains(check.SQL, "NOT ENFORCED") })
	var missing []Item
	for _, added := range table.Additions {
		for _, check := range added.Checks {
			if added.AppliedTo(found.Columns) && !Has(enforced, check.Name) {
				missing = append(missing, check)
			}
		}
	}
	return missing, nil
}
