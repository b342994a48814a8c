package idtext

import (
	"math"
	"strconv"
	"strings"
)

// spreadsheetDigits is how many digits of a number a spreadsheet keeps.
const spreadsheetDigits = 15

// Rounding gathers signs that a list of IDs has passed through floating-point numbers.
type Rounding struct{ spreadsheet, javaScript roundingSigns }

// Observe takes a decoded ID into account.
func (r *Rounding) Observe(decoded Decoded) {
	digits := strings.TrimPrefix(decoded.ID, "-")
	if len(digits) <= spreadsheetDigits || decoded.Layout == LayoutSequence {
		return
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil { // a UUID or a ULID
		return
	}
	r.spreadsheet.add(strings.TrimRight(digits[spreadsheetDigits:], "0") == "", math.Pow10(len(digits)-spreadsheetDigits))
	// JavaScript prints the fewest digits that name a float64, and fills up with zeros.
	printed := strings.HasSuffix(digits, "0") && strconv.FormatFloat(value, 'f', -1, 64) == digits
	r.javaScript.add(printed, math.Nextafter(value, math.Inf(1))-value)
}

// Note says what seems to have rounded the IDs, or is empty.
func (r *Rounding) Note() string {
	switch {
	// What a spreadsheet has rounded looks like JavaScript's work too, but seldom the reverse.
	case r.spreadsheet.telling() && 2*r.spreadsheet.rounded > r.javaScript.rounded:
		return "only zeros follow the 15th digit: if a spreadsheet has rounded such IDs, their worker and sequence are wrong"
	case r.javaScript.telling():
		return "JavaScript seems to have rounded IDs that end in zeros here: if so, their worker and sequence are wrong; send IDs as strings"
	}
	return ""
}

// roundingSigns counts the IDs that one way of rounding could have printed.
type roundingSigns struct {
	rounded, all int
	// odds is the logarithm of how unlikely it is that intact IDs would all look so.
	odds float64
}

// add counts an ID, of whose neighbours one in every spacing looks rounded by chance.
func (s *roundingSigns) add(looksRounded bool, spacing float64) {
	const leastSpacing = 16
	if spacing < leastSpacing {
		return
	}
	if s.all++; looksRounded {
		s.rounded++
		s.odds += math.Log(spacing)
	}
}

// telling asks for a third of the IDs, which chance does not reach in a long list, and for odds of 20 to 1 in a short one.
func (s *roundingSigns) telling() bool {
	return s.rounded > 0 && 3*s.rounded >= s.all && s.odds > math.Log(20*float64(s.all))
}
