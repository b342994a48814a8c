package ddl

import (
	"fmt"
	"regexp"
)

// placeholder is a value that a tool fills in before the database sees the file: ${name} for
// Flyway and Liquibase, $(name) for sqlcmd, {{name}} for templates, and &name for SQL*Plus.
const placeholder = `\$\{[^{}\n]*\}|\$\([\w.-]+\)|\{\{[^{}\n]*\}\}|^&&?\w+`

var (
	anyPlaceholder     = regexp.MustCompile(placeholder)
	leadingPlaceholder = regexp.MustCompile(`^(?:` + placeholder + `)`)
)

// computed stands for the part of a string that procedural code works out when it runs.
const computed = "${…}"

// HasPlaceholder reports whether a part of the name's prefix is still to be filled in.
func (n Name) HasPlaceholder() bool { return isPlaceholder(n.Schema) }

func isPlaceholder(text string) bool { return anyPlaceholder.MatchString(text) }

func describePlaceholder(text string) string {
	found := anyPlaceholder.FindString(text)
	if found == computed {
		return "a value that is worked out when it runs"
	}
	return fmt.Sprintf("the placeholder %.60s: write its value in its place", found)
}

// placeholderLength returns the length of the placeholder that starts here, with r, or 0.
func (l *lexer) placeholderLength(r rune) int {
	if r != '$' && r != '{' && r != '&' {
		return 0
	}
	return len(leadingPlaceholder.Find(l.peek(128)))
}
