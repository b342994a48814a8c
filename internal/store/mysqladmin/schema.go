package mysqladmin

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// An item is a column or a constraint, as CREATE TABLE has it.
type item struct{ name, sql string }

// allocTable is id_alloc as the first migration defines it, which is the one
// place that does. There each item starts a line, two spaces in.
type allocTable struct {
	columns, checks []item
	options         string
}

var (
	createAlloc = regexp.MustCompile(`(?s)CREATE TABLE IF NOT EXISTS id_alloc \((.*?)\n\) (.*?);\n`)
	itemStart   = regexp.MustCompile(`,?\n  (\S)`)
)

func readAllocTable() (allocTable, error) {
	script, err := sqlstore.Script("mysql")
	if err != nil {
		return allocTable{}, err
	}
	parts := createAlloc.FindStringSubmatch(strings.ReplaceAll(script, "\r\n", "\n"))
	table := allocTable{options: parts[2]}
	for _, text := range strings.Split(itemStart.ReplaceAllString(parts[1], "\x00$1"), "\x00")[1:] {
		text = strings.Join(strings.Fields(text), " ")
		switch first, _, _ := strings.Cut(text, " "); first {
		case "PRIMARY":
		case "CONSTRAINT":
			table.checks = append(table.checks, item{strings.Split(text, "`")[1], text})
		default:
			table.columns = append(table.columns, item{strings.Trim(first, "`"), text})
		}
	}
	return table, nil
}

// missingChecks returns the constraints that id_alloc lacks or does not enforce.
func (d Database) missingChecks(ctx context.Context) ([]item, error) {
	table, err := readAllocTable()
	if err != nil {
		return nil, err
	}
	// MariaDB's information_schema hides constraints from users with few rights.
	var name, definition string
	if err := d.db.QueryRowContext(ctx, "SHOW CREATE TABLE id_alloc").Scan(&name, &definition); err != nil {
		return nil, d.store.Explain(err)
	}
	return slices.DeleteFunc(table.checks, func(check item) bool {
		_, after, present := strings.Cut(definition, "CONSTRAINT `"+check.name+"`")
		line, _, _ := strings.Cut(after, "\n")
		return present && !strings.Contains(line, "NOT ENFORCED")
	}), nil
}
