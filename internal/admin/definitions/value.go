package definitions

import (
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/idalloc/idalloc/internal/sequence"
)

// Values are read from their text, as flags are. YAML's own rules would take
// 010 for eight, and round a number that is too large.

// A setter reads one field's text into its place.
type setter func(text string) error

func set[T any](field *T, parse func(string) (T, error)) setter {
	return func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
}

// optional is [set] for a field that stays nil unless it is given.
func optional[T any](field **T, parse func(string) (T, error)) setter {
	return func(text string) error {
		*field = new(T)
		return set(*field, parse)(text)
	}
}

func parseText(text string) (string, error) { return text, nil }

var groupedDigits = regexp.MustCompile(`^-?\d{1,3}([,_ ]\d{3})+$`)

func parseNumber(text string) (int64, error) {
	digits := strings.TrimSpace(text)
	if groupedDigits.MatchString(digits) {
		digits = strings.NewReplacer(",", "", "_", "", " ", "").Replace(digits)
	}
	value, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is no whole number that fits in a signed 64-bit integer", text)
	}
	return value, nil
}

func parseBound(text string) (sql.NullInt64, error) {
	if strings.EqualFold(strings.TrimSpace(text), "none") {
		return sql.NullInt64{}, nil
	}
	value, err := parseNumber(text)
	return sequence.Int(value), err
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("give true or false, not %.40q", text)
}

func oneOf[T ~string](words ...T) func(string) (T, error) {
	return func(text string) (T, error) {
		word := T(strings.ToLower(strings.TrimSpace(text)))
		if !slices.Contains(words, word) {
			return word, fmt.Errorf("give one of %v, not %.40q", words, text)
		}
		return word, nil
	}
}
