package columns

import (
	"regexp"
	"slices"
	"strings"
)

// tokenPattern matches a comment, a quoted text or name, a word, or any other character, in SQL that the server has stored.
var tokenPattern = regexp.MustCompile(`(?s)/\*.*?\*/|(?:--\s|#)[^\n]*|'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*"|` + "`(?:[^`]|``)*`" + `|[\pL\pN_$@]+|\S`)

// tokens splits SQL, and leaves out its comments.
func tokens(sql string) []string {
	return slices.DeleteFunc(tokenPattern.FindAllString(sql, -1), func(token string) bool {
		return strings.HasPrefix(token, "/*") || strings.HasPrefix(token, "--") || token[0] == '#'
	})
}

// nameOf returns a token as a name in lower case. Under ANSI_QUOTES a name may stand in double quotes.
func nameOf(token string) string {
	if quote := token[:1]; len(token) > 1 && (quote == "`" || quote == `"`) {
		token = strings.ReplaceAll(token[1:len(token)-1], quote+quote, quote)
	}
	return strings.ToLower(token)
}

// Mentions reports whether SQL has one of the names of columns or functions.
func Mentions(sql string, names ...string) bool {
	return slices.ContainsFunc(tokens(sql), func(token string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return nameOf(token) == strings.ToLower(name) })
	})
}

// SplitList returns the items of a list in SQL. The list ends with the text, or at a parenthesis that it has not opened.
func SplitList(sql string) (items []string) {
	start, depth := 0, 0
	for _, at := range tokenPattern.FindAllStringIndex(sql, -1) {
		switch token := sql[at[0]:at[1]]; {
		case token == "(":
			depth++
		case token == ")" && depth > 0:
			depth--
		case token == ")":
			return append(items, strings.TrimSpace(sql[start:at[0]]))
		case token == "," && depth == 0:
			items, start = append(items, strings.TrimSpace(sql[start:at[0]])), at[1]
		}
	}
	return append(items, strings.TrimSpace(sql[start:]))
}
