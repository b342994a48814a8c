package numberformat

import (
	"fmt"
	"regexp"
	"strings"
)

// A series' format never changes, so text that was meant for a field must be caught before it is stored.
// Whoever does mean such text types it in quotes and braces, as {'YYYY'}. It is stored bare.

var (
	quotedText = regexp.MustCompile(`\{'([^{}]*)'\}`)
	// fieldOrLookalike finds a field, so that its inside is passed over, or what other systems write for one:
	// strftime's and printf's %Y and %06d, Python's %(year)s, and the YYYY-MM of Java and spreadsheets.
	fieldOrLookalike = regexp.MustCompile(`\{[^{}]*\}|%\(\w+\)s|%[-\d]*[A-Za-z]|(?i:(?:dd|mm)*(?:yyyy|\byy|yy\b|mmyy|yymm)(?:yy|mm|dd)*|\b(?:mm|dd)+\b)`)

	spellings = map[string]string{
		"%Y": "{yyyy}", "%y": "{yy}", "%m": "{mm}", "%d": "{dd}", "%F": "{yyyy}-{mm}-{dd}",
		"%(year)s": "{yyyy}", "%(y)s": "{yy}", "%(month)s": "{mm}", "%(day)s": "{dd}", "%(range_year)s": "{fyyyy}", "%(range_y)s": "{fy}",
	}
	dateLetters  = strings.NewReplacer("yyyy", "{yyyy}", "yy", "{yy}", "mm", "{mm}", "dd", "{dd}")
	paddedNumber = regexp.MustCompile(`^%0([1-9]\d?)d$`)
)

// Unquote returns a format as it is stored, given how it was typed.
func Unquote(typed string) string { return quotedText.ReplaceAllString(typed, "$1") }

// Quote returns a stored format as it must be typed.
func Quote(stored string) string {
	// Braces make new ends of words, and with them new lookalikes, as in MM%Y.
	for {
		typed := replaceLookalikes(stored, func(text string) string { return "{'" + text + "'}" })
		if typed == stored {
			return typed
		}
		stored = typed
	}
}

// CheckTyped refuses a typed format with text that looks like another system's field, and gives the right spelling.
func CheckTyped(typed string) error {
	var first string
	spelled := replaceLookalikes(typed, func(text string) string {
		if first == "" {
			first = text
		}
		return spelling(text)
	})
	if first == "" {
		return nil
	}
	if replaceLookalikes(spelled, func(string) string { return "" }) != spelled {
		spelled = "fields as in SO-{yyyy}{mm}{dd}-{n:6}"
	}
	return fmt.Errorf("format %.140q: %.20s would be printed as it stands; write %.200s, or {'%.20[2]s'} if you mean that text", typed, first, spelled)
}

// spelling returns the fields that text stands for, or text itself if there are none.
func spelling(text string) string {
	switch {
	case spellings[text] != "":
		return spellings[text]
	case text[0] == '%':
		return paddedNumber.ReplaceAllString(text, "{n:$1}")
	}
	return dateLetters.Replace(strings.ToLower(text))
}

func replaceLookalikes(format string, replace func(string) string) string {
	return fieldOrLookalike.ReplaceAllStringFunc(format, func(text string) string {
		if text[0] == '{' {
			return text
		}
		return replace(text)
	})
}
