// Package idtext reads IDs and times as people type and paste them, and writes decoded IDs as text, JSON and SQL.
// The command line and the HTTP server share it.
package idtext

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// wrapping is what surrounds a value copied from code, CSV, JSON, a spreadsheet or a SQL client's table.
const wrapping = "\"'`“”‘’«»=,;|[]()\ufeff\u200b\u200e\u200f\u202a\u202c\u202d"

var (
	scientific = regexp.MustCompile(`^\d+([.,]\d+)?[eE][+-]?\d{1,2}$`)
	fraction   = regexp.MustCompile(`^(.*\d)[.,]00?$`)
	bareHex    = regexp.MustCompile(`^[[:xdigit:]]{8,16}$`)
	decimal    = regexp.MustCompile(`^\d+(_\d+)*$|^[1-9]\d{0,2}((,\d{3})+|( \d{3})+|('\d{3})+|(’\d{3})+|(\.\d{3}){2,})$`)
)

// Unwrap removes the white space, quotes and list punctuation around a value.
func Unwrap(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return !isDigit(r) && (unicode.IsSpace(r) || strings.ContainsRune(wrapping, r))
	})
}

// ParseID reads a 64-bit ID: decimal, with or without digit separators, or hex after 0x. An unsigned value
// from 2^63 up gives the negative int64 with the same bits.
func ParseID(text string) (int64, error) {
	if id, err := strconv.ParseInt(text, 10, 64); err == nil {
		return id, nil
	}
	id, err := parseDressedID(Unwrap(norm.NFKC.String(text)))
	if err != nil {
		return 0, fmt.Errorf("%s %w", Quote(text), err)
	}
	return id, nil
}

func parseDressedID(text string) (int64, error) {
	digits, negative := strings.CutPrefix(strings.ReplaceAll(text, "−", "-"), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	magnitude, err := parseMagnitude(digits)
	switch {
	case errors.Is(err, strconv.ErrRange), negative && magnitude > 1<<63:
		return 0, errors.New("does not fit in 64 bits: check for extra digits")
	case err != nil:
		return 0, err
	case negative:
		return -int64(magnitude), nil
	}
	return int64(magnitude), nil
}

func parseMagnitude(text string) (uint64, error) {
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") {
		n, err := strconv.ParseUint(text, 0, 64)
		if errors.Is(err, strconv.ErrSyntax) {
			return 0, errors.New("is not hex: after 0x use 0-9 and a-f")
		}
		return n, err
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n, nil
	}
	// Java and JavaScript mark long integers with a suffix.
	if whole := strings.TrimSuffix(strings.TrimSuffix(text, "L"), "n"); decimal.MatchString(whole) {
		return parseDigits(whole)
	}
	if match := fraction.FindStringSubmatch(text); match != nil && decimal.MatchString(match[1]) {
		// Spreadsheets keep 15 digits.
		if n, err := parseDigits(match[1]); err != nil || n < 1e15 {
			return n, err
		}
		return 0, errRounded
	}
	switch {
	case scientific.MatchString(text):
		return 0, errRounded
	case bareHex.MatchString(text):
		return 0, errors.New("is not a decimal ID: if it is hex, write 0x before it")
	case strings.ContainsAny(text, ",;\t |") && strings.ContainsFunc(text, isDigit):
		return 0, errors.New("is not one ID: give one a line, and cut other columns away")
	}
	return 0, errors.New("is not an ID: give a whole number, in decimal or as 0x hex")
}

var errRounded = errors.New("was rounded by a spreadsheet or a float, and its last digits are lost: export the column as text")

func parseDigits(text string) (uint64, error) {
	return strconv.ParseUint(strings.Map(func(r rune) rune {
		if isDigit(r) {
			return r
		}
		return -1
	}, text), 10, 64)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// Quote shows the start of a user's value in a message, with control characters escaped.
func Quote(text string) string {
	const shown = 48
	if len(text) > shown {
		text = strings.ToValidUTF8(text[:shown], "") + "…"
	}
	return strconv.Quote(text)
}
