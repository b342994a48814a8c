package mysqladmin

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/migrations"
)

// An item is a column or a constraint, as CREATE TABLE has it.
type item struct{ name, sql string }

// An addition is what one statement of a migration gives id_alloc.
type addition struct{ columns, checks []item }

// appliedTo reports whether a table with these columns has had the addition. One
// statement adds all its columns or none, so the last stands for them. Any other
// could be a namesake that came with a fork of Leaf, as kind can.
func (a addition) appliedTo(columns []item) bool {
	return len(a.columns) > 0 && hasItem(columns, a.columns[len(a.columns)-1].name)
}

// allocTable is id_alloc as the migrations define it, which is the one place
// that does. There each item starts a line, two spaces in.
type allocTable struct {
	additions []addition
	options   string
	// The columns and checks of all additions.
	addition
}

var (
	createAlloc = regexp.MustCompile(`(?s)CREATE TABLE IF NOT EXISTS id_alloc \((.*?)\n\) (.*?);\n`)
	// A later migration has its ALTER TABLE in a string, which it runs only if that is needed.
	alterAlloc = regexp.MustCompile(`'ALTER TABLE id_alloc(\n(?:[^']|'')*)'`)
	// anyChange finds whatever else would make id_alloc differ from a table that has only those items.
	anyChange = regexp.MustCompile("(?i)\\b(ALTER\\s+TABLE|REFERENCES|(INDEX|TRIGGER)\\b[^;]*\\bON)\\s+`?id_alloc\\b.*")
	itemStart = regexp.MustCompile(`,?\n  (\S)`)
)

func readAllocTable() (allocTable, error) {
	paths, err := fs.Glob(migrations.FS, "mysql/*.sql")
	if err != nil {
		return allocTable{}, err
	}
	var script []byte
	for _, path := range paths {
		text, err := migrations.FS.ReadFile(path)
		if err != nil {
			return allocTable{}, err
		}
		script = append(script, text...)
	}
	return parseAllocTable(strings.ReplaceAll(string(script), "\r\n", "\n"))
}

// parseAllocTable fails on a change that it cannot read. So a migration that a
// table converted from Leaf would miss does not get past the tests.
func parseAllocTable(script string) (allocTable, error) {
	const unreadable = "a migration changes id_alloc in a way that a table converted from Leaf would miss: %s"
	for _, change := range anyChange.FindAllString(alterAlloc.ReplaceAllString(script, ""), -1) {
		// Moving a fork's column out of the way adds nothing.
		if !strings.Contains(change, "RENAME COLUMN") {
			return allocTable{}, fmt.Errorf(unreadable, change)
		}
	}
	created := createAlloc.FindStringSubmatch(script)
	table := allocTable{options: created[2]}
	table.add(splitItems(created[1]))
	for _, altered := range alterAlloc.FindAllStringSubmatch(script, -1) {
		items := splitItems(strings.ReplaceAll(altered[1], "''", "'"))
		for i, clause := range items {
			var adds bool
			if items[i], adds = strings.CutPrefix(clause, "ADD "); !adds {
				return allocTable{}, fmt.Errorf(unreadable, clause)
			}
		}
		table.add(items)
	}
	return table, nil
}

func splitItems(list string) []string {
	items := strings.Split(itemStart.ReplaceAllString(list, "\x00$1"), "\x00")[1:]
	for i, text := range items {
		items[i] = strings.Join(strings.Fields(text), " ")
	}
	return items
}

func (t *allocTable) add(items []string) {
	var added addition
	for _, text := range items {
		switch first, _, _ := strings.Cut(text, " "); first {
		case "PRIMARY":
		case "CONSTRAINT":
			added.checks = append(added.checks, item{strings.Split(text, "`")[1], text})
		default:
			added.columns = append(added.columns, item{strings.Trim(first, "`"), text})
		}
	}
	t.additions = append(t.additions, added)
	t.columns, t.checks = append(t.columns, added.columns...), append(t.checks, added.checks...)
}

// versionedComment is SQL that only MySQL runs, or only MariaDB.
var versionedComment = regexp.MustCompile(`/\*!\d+ (.*?)\*/ ?|/\*M! (.*?)\*/ ?`)

// allocTableHere returns id_alloc with its columns in this server's own words,
// since a client that strips comments would drop MariaDB's from printed SQL.
func (d Database) allocTableHere(ctx context.Context) (allocTable, error) {
	var version string
	if err := d.db.GetContext(ctx, &version, "SELECT VERSION()"); err != nil {
		return allocTable{}, d.store.Explain(err)
	}
	kept := "$1"
	if strings.Contains(version, "MariaDB") {
		kept = "$2"
	}
	table, err := readAllocTable()
	for i, column := range table.columns {
		table.columns[i].sql = versionedComment.ReplaceAllString(column.sql, kept)
	}
	return table, err
}

func hasItem(items []item, name string) bool {
	return slices.ContainsFunc(items, func(one item) bool { return one.name == name })
}

// A definition is a table as SHOW CREATE TABLE has it. That is used because
// MariaDB's information_schema hides constraints from users with few rights.
type definition struct{ columns, checks []item }

var (
	columnLine = regexp.MustCompile("(?m)^  `((?:[^`]|``)+)` (.*?),?$")
	checkLine  = regexp.MustCompile("(?m)^  CONSTRAINT `((?:[^`]|``)+)` (CHECK .*?),?$")
)

// definitionOf returns columns with their names in lower case, and each item's sql without its name.
func (d Database) definitionOf(ctx context.Context, quotedTable string) (definition, error) {
	var name, text string
	if err := d.db.QueryRowContext(ctx, "SHOW CREATE TABLE "+quotedTable).Scan(&name, &text); err != nil {
		return definition{}, d.store.Explain(err)
	}
	var found definition
	for _, line := range columnLine.FindAllStringSubmatch(text, -1) {
		found.columns = append(found.columns, item{strings.ToLower(strings.ReplaceAll(line[1], "``", "`")), line[2]})
	}
	for _, line := range checkLine.FindAllStringSubmatch(text, -1) {
		found.checks = append(found.checks, item{line[1], line[2]})
	}
	return found, nil
}

func namesOf(items []item) []string {
	names := make([]string, len(items))
	for i, one := range items {
		names[i] = one.name
	}
	return names
}

// missingChecks returns the constraints that id_alloc lacks or does not
// enforce. Those of a migration that it has not had yet are not missed.
func (d Database) missingChecks(ctx context.Context) ([]item, error) {
	table, err := readAllocTable()
	if err != nil {
		return nil, err
	}
	found, err := d.definitionOf(ctx, "id_alloc")
	if err != nil {
		return nil, err
	}
	enforced := slices.DeleteFunc(found.checks, func(check item) bool { return strings.Contains(check.sql, "NOT ENFORCED") })
	var missing []item
	for _, added := range table.additions {
		for _, check := range added.checks {
			if added.appliedTo(found.columns) && !hasItem(enforced, check.name) {
				missing = append(missing, check)
			}
		}
	}
	return missing, nil
}
