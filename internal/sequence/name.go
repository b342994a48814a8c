package sequence

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNameLength = 128

// ValidateName returns an [ErrInvalid] for what cannot name a sequence.
func ValidateName(name string) error {
	switch length := utf8.RuneCountInString(name); {
	case length == 0 || length > maxNameLength:
		return fmt.Errorf("%w name: it has %d characters; use 1 to %d", ErrInvalid, length, maxNameLength)
	case !utf8.ValidString(name):
		return fmt.Errorf("%w name %q: write it in UTF-8", ErrInvalid, name)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%w name %q: remove its control characters", ErrInvalid, name)
	case strings.TrimSpace(name) != name:
		return fmt.Errorf("%w name %q: remove the space around it", ErrInvalid, name)
	}
	return nil
}

// FoldName lowers ASCII letters, whose case every store ignores.
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}
