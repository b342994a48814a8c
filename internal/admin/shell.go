package admin

import (
	"regexp"
	"strings"
)

var shellSafe = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.:/@-]*$`)

// Shell quotes a word for a command that is printed to be pasted.
func Shell(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
