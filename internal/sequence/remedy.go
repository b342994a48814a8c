package sequence

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

// EndRemedy says what to do about a sequence that nears its end, or that of its narrowest column.
func (r Row) EndRemedy() string {
	const widen = "its narrowest column ends at %d: widen it, then run `idalloc alter %s --table TABLE.COLUMN --%s none`"
	// A column that holds 2^52 is as wide as a column gets.
	const wide = 1 << 52
	switch rules, name := r.Rules(), ShellWord(r.Name); {
	case r.IncrementBy > 0 && r.ColumnMax.Valid && r.ColumnMax.Int64 <= min(rules.Max, wide):
		return fmt.Sprintf(widen, r.ColumnMax.Int64, name, "max-value")
	case r.IncrementBy < 0 && r.ColumnMin.Valid && r.ColumnMin.Int64 >= max(rules.Min, -wide):
		return fmt.Sprintf(widen, r.ColumnMin.Int64, name, "min-value")
	case r.IncrementBy > 0 && r.MaxValue == Int(rules.Max) && r.MaxValue.Int64 < math.MaxInt64:
		return fmt.Sprintf("if its columns hold more, run `idalloc alter %s --max-value none`; if it is adopted, finish that with `idalloc adopt`, or run it again for a new room; "+
			"if its adoption was undone, leave its end and drop it", name)
	case r.IncrementBy < 0 && r.MinValue.Valid && r.MinValue.Int64 > math.MinInt64:
		return fmt.Sprintf("if its columns hold more, run `idalloc alter %s --min-value none`", name)
	}
	return "its end cannot be moved: plan for a new sequence and a new column"
}

var shellSafe = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.:/@-]*$`)

// ShellWord quotes a word for a command that is printed to be pasted.
func ShellWord(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
