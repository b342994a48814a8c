package idtext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/idalloc/idalloc/snowflake"
)

// maxOpenBits is the widest type or method whose values a condition lists one by one.
const maxOpenBits = 4

// Period picks the IDs whose tick overlaps [From, To).
type Period struct {
	Layout   *snowflake.Layout
	From, To time.Time
	// A nil Worker, Type or Method matches any. A nil Version is the layout's own.
	Worker *int64
	Constants
}

// Condition returns a SQL condition on a signed BIGINT column, for MySQL, MariaDB and SQLite.
func (p Period) Condition(column string) (string, error) {
	if !p.From.Before(p.To) {
		return "", errors.New("the period is empty: its end, which is left out, must come after its start")
	}
	column, err := quoteColumn(column)
	if err != nil {
		return "", err
	}
	layouts, err := p.layouts()
	if err != nil {
		return "", err
	}
	terms := make([]string, len(layouts))
	for i, l := range layouts {
		if terms[i], err = p.term(l, column); err != nil {
			return "", err
		}
	}
	if len(terms) == 1 {
		return terms[0], nil
	}
	return "(" + strings.Join(terms, " OR ") + ")", nil
}

// layouts returns a layout for each type and method that matches.
func (p Period) layouts() ([]*snowflake.Layout, error) {
	chosen, err := p.Apply(p.Layout)
	if err != nil {
		return nil, err
	}
	layouts := []*snowflake.Layout{chosen}
	for _, kind := range []snowflake.Kind{snowflake.Type, snowflake.Method} {
		field, ok := chosen.Field(kind)
		if !ok || kind == snowflake.Type && p.Type != nil || kind == snowflake.Method && p.Method != nil {
			continue
		}
		if field.Bits > maxOpenBits {
			return nil, fmt.Errorf("%s has too many values to match them all: choose one", kind)
		}
		var each []*snowflake.Layout
		for _, l := range layouts {
			for value := range field.Max() + 1 {
				variant, err := l.With(kind, value)
				if err != nil {
					return nil, err
				}
				each = append(each, variant)
			}
		}
		layouts = each
	}
	return layouts, nil
}

// term always bounds the column, so that an index helps, and tests single fields where bounds alone match too much.
func (p Period) term(l *snowflake.Layout, column string) (string, error) {
	sequence, _ := l.Field(snowflake.Sequence)
	first, last := partsOf(l, p.From, 0, 0), partsOf(l, p.To.Add(-1), l.MaxWorker(), sequence.Max())
	if p.Worker != nil {
		first.Worker, last.Worker = *p.Worker, *p.Worker
	}
	low, err := l.Make(first)
	if err != nil {
		return "", err
	}
	high, err := l.Make(last)
	if err != nil {
		return "", err
	}

	tests := []string{fmt.Sprintf("%s BETWEEN %d AND %d", column, low, high)}
	if low > high { // the range crosses the sign bit
		tests[0] = fmt.Sprintf("(%[1]s >= %[2]d OR %[1]s <= %[3]d)", column, low, high)
	}
	shift := 0
	for _, f := range slices.Backward(l.Fields()) {
		from, to := low>>shift&f.Max(), high>>shift&f.Max()
		variesAbove := (low^high)>>(shift+f.Bits) != 0 && shift+f.Bits < 64
		if variesAbove && to-from < f.Max() {
			tests = append(tests, fmt.Sprintf("((%s >> %d) & %d) BETWEEN %d AND %d", column, shift, f.Max(), from, to))
		}
		shift += f.Bits
	}
	if len(tests) == 1 {
		return tests[0], nil
	}
	return "(" + strings.Join(tests, " AND ") + ")", nil
}

// quoteColumn quotes each part of a name such as orders.id.
func quoteColumn(name string) (string, error) {
	if name == "id" {
		return name, nil
	}
	parts := strings.Split(name, ".")
	for i, part := range parts {
		if part = strings.Trim(part, "`"); part == "" {
			return "", fmt.Errorf("column %s has an empty part: write it as id or orders.id", Quote(name))
		}
		parts[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
	}
	return strings.Join(parts, "."), nil
}
