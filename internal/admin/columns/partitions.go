package columns

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// readPartitions sets LastInPartitions. Partitions may go by an expression such as id DIV 1000,
// so the server is asked about single values, in a binary search.
func (c *Column) readPartitions(ctx context.Context) error {
	if !c.partitioned || !strings.HasSuffix(c.DataType, "int") {
		return nil
	}
	condition, err := c.partitionCondition(ctx)
	if err != nil || condition == "" {
		return err
	}
	fits := func(value int64) (fits bool, err error) {
		query := fmt.Sprintf("SELECT (%s) IS TRUE FROM (SELECT %d AS %s) AS candidate", condition, value, admindb.Quote(c.Name))
		err = c.Server.DB.DB().GetContext(ctx, &fits, query)
		return fits, err
	}
	high := c.typeCapacity()
	switch all, err := fits(high); {
	case all, mysqlerr.Is(err, mysqlerr.UnknownColumn): // other columns decide
		return nil
	case err != nil:
		return fmt.Errorf("cannot tell which values the partitions of %s take: %w", c, err)
	}
	// A LIST need not start at the lowest values, but the highest row has a partition.
	_, highestRow, err := c.Server.DB.Extremes(ctx, c.Path(), 0, high)
	low := highestRow.Int64
	for err == nil && high-low > 1 {
		middle := low + (high-low)/2
		var ok bool
		if ok, err = fits(middle); ok {
			low = middle
		} else {
			high = middle
		}
	}
	c.LastInPartitions = sequence.Int(low)
	return err
}

// partitionCondition returns the SQL for "a partition takes this row", or "" if that does not hang on the column.
func (c *Column) partitionCondition(ctx context.Context) (string, error) {
	var partitions []struct {
		Method     string `db:"method"`
		Expression string `db:"expression"`
		Values     string `db:"description"`
	}
	err := c.Server.DB.DB().SelectContext(ctx, &partitions, `
		SELECT partition_method AS method, partition_expression AS expression, partition_description AS description FROM information_schema.partitions
		WHERE table_schema = ? AND table_name = ? AND (partition_method LIKE 'RANGE%' OR partition_method LIKE 'LIST%')
		ORDER BY partition_ordinal_position`, c.Database, c.Table)
	if err != nil || len(partitions) == 0 {
		return "", c.Server.DB.Explain(err)
	}
	last := partitions[len(partitions)-1]
	expression := last.Expression
	if last.Method == "RANGE COLUMNS" {
		// The first column decides, except at the very bound.
		expression, last.Values = SplitList(expression)[0], SplitList(last.Values)[0]
	}
	if !Mentions(expression, c.Name) || last.Values == "MAXVALUE" {
		return "", nil
	}
	if strings.HasPrefix(last.Method, "RANGE") {
		return fmt.Sprintf("(%s) < %s", expression, last.Values), nil
	}
	var lists []string
	for _, partition := range partitions {
		lists = append(lists, partition.Values)
	}
	if slices.Contains(lists, "DEFAULT") {
		return "", nil
	}
	return fmt.Sprintf("(%s) IN (%s)", expression, strings.Join(lists, ", ")), nil
}
