package idtext

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	startsWithWord = regexp.MustCompile(`^#*[\pL_]`)
	holdsAnID      = regexp.MustCompile(`\d{9}|^[[:xdigit:]-]{12}|^[[:alnum:]]{20,}$`)
)

// LooksLikeHeading reports whether text that is no ID is a title or a column's name, rather than a damaged ID.
func LooksLikeHeading(text string) bool {
	text = Unwrap(text)
	return startsWithWord.MatchString(text) && !holdsAnID.MatchString(text)
}

// CheckOneColumn returns an error if a line is a row of a table with several columns, to judge by the heading
// above it. Read as an ID, 12,100 under id,qty would be 12100, and a row that lacks its id would give its qty.
func CheckOneColumn(heading, line string) error {
	for _, separator := range ",;\t| " {
		if !strings.ContainsRune(line, separator) || !strings.ContainsRune(heading, separator) {
			continue
		}
		names, _ := filledCells(heading, separator)
		values, cells := filledCells(line, separator)
		several := values > 1 || names > 1 && cells > 1
		if separator == ' ' { // one column's name may have several words
			several = values > 1 && values == names
		}
		if several {
			return fmt.Errorf("the heading %s has %d columns, so %s is not one ID: cut the other columns away",
				Quote(heading), max(names, values), Quote(line))
		}
	}
	return nil
}

func filledCells(line string, separator rune) (filled, all int) {
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.LazyQuotes = separator, true
	cells, _ := reader.Read() // with lazy quotes, only an empty line fails
	return len(slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return Unwrap(cell) == "" })), len(cells)
}
