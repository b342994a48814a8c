package doctor

import (
	"context"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
)

// A catalog finds the columns of one server that refer to others. It reads the
// foreign keys and each database once: such a query looks at every table, so
// one for each shard would take time with the square of their number.
type catalog struct {
	server      *columns.Server
	foreignKeys map[admindb.Column][]admindb.Column
	// byName has each database's columns under their names in lower case.
	byName map[string]map[string][]columns.Info
	// listed keeps a column from being reported again for each shard of a sequence.
	listed map[listing]bool
}

type listing struct {
	sequence string
	column   admindb.Column
}

// A referrer is a column that stores another's IDs. Without a foreign key that is not certain.
type referrer struct {
	columns.Column
	certain bool
}

// referrers follows foreign keys from column to column, and then looks for
// columns that only their names tie to root, such as order_id for orders.id.
func (c *catalog) referrers(ctx context.Context, sequence string, root admindb.Column) (found []referrer, err error) {
	if c.foreignKeys == nil {
		keys, err := c.server.ForeignKeys(ctx)
		if err != nil {
			return nil, err
		}
		c.foreignKeys, c.byName, c.listed = keys, map[string]map[string][]columns.Info{}, map[listing]bool{}
	}
	visited := map[admindb.Column]bool{root: true}
	for queue := []admindb.Column{root}; len(queue) > 0; queue = queue[1:] {
		for _, child := range c.foreignKeys[queue[0]] {
			namesakes, err := c.named(ctx, child.Database, child.Name)
			if err != nil {
				return nil, err
			}
			for _, column := range namesakes {
				if column.Table == child.Table && !visited[child] {
					visited[child], c.listed[listing{sequence, child}], queue = true, true, append(queue, child)
					found = append(found, referrer{columns.Column{Info: column, Server: c.server}, true})
				}
			}
		}
	}
	for _, name := range referringNames(root) {
		namesakes, err := c.named(ctx, root.Database, name)
		if err != nil {
			return nil, err
		}
		for _, column := range namesakes {
			if key := (listing{sequence, column.Column}); !c.listed[key] && column.Column != root {
				c.listed[key] = true
				found = append(found, referrer{columns.Column{Info: column, Server: c.server}, false})
			}
		}
	}
	return found, nil
}

func (c *catalog) named(ctx context.Context, database, name string) ([]columns.Info, error) {
	if c.byName[database] == nil {
		all, err := c.server.Match(ctx, admindb.Column{Database: database, Table: "*"})
		if err != nil {
			return nil, err
		}
		c.byName[database] = map[string][]columns.Info{}
		for _, column := range all {
			folded := strings.ToLower(column.Name)
			c.byName[database][folded] = append(c.byName[database][folded], column)
		}
	}
	return c.byName[database][strings.ToLower(name)], nil
}

func referringNames(c admindb.Column) (names []string) {
	for _, table := range tableStems(c) {
		stems := []string{table, strings.TrimSuffix(table, "s"), strings.TrimSuffix(table, "es")}
		if stem, found := strings.CutSuffix(table, "ies"); found {
			stems = append(stems, stem+"y")
		}
		for _, stem := range stems {
			names = append(names, stem+"_"+c.Name, stem+c.Name)
		}
	}
	if !strings.EqualFold(c.Name, "id") {
		names = append(names, c.Name)
	}
	return names
}
