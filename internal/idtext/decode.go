package idtext

import (
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/idalloc/idalloc/snowflake"
)

// The values of [Decoded.Layout] that are not snowflake layouts.
const (
	LayoutSequence = "sequence"
	LayoutUUID     = "uuid"
)

// Decoded is what an ID says about itself. In JSON it has id (a string) and layout, then those of time, unix_ms,
// worker, sequence, version, type and method that it has.
type Decoded struct {
	ID     string // signed decimal, or a UUID's canonical form
	Layout string
	// Parts.Time is zero if the ID holds no time.
	Parts snowflake.Parts
	has   [snowflake.Fixed]bool
}

// Decode reads a pasted ID or UUID. With a nil layout, the value tells which of a sequence's sources made it.
func Decode(text string, layout *snowflake.Layout) (Decoded, error) {
	if u, ok := parseUUID(text); ok {
		return decodeUUID(u), nil
	}
	id, err := ParseID(text)
	if err != nil {
		return Decoded{}, err
	}
	return DecodeID(id, layout)
}

// DecodeID is [Decode] for a number.
func DecodeID(id int64, layout *snowflake.Layout) (Decoded, error) {
	d := Decoded{ID: strconv.FormatInt(id, 10), Layout: LayoutSequence}
	switch {
	case layout != nil:
	case id > -1<<52 && id < 1<<52: // a descending sequence gives small negative numbers
		return d, nil
	case id > 0 && id < 1<<53:
		layout = snowflake.Snowflake53
	default:
		layout = snowflake.Snowflake
	}
	var err error
	if d.Parts, err = layout.Decode(id); err != nil {
		return Decoded{}, err
	}
	d.Layout = layout.Name()
	for kind := range snowflake.Fixed {
		_, d.has[kind] = layout.Field(kind)
	}
	return d, nil
}

func parseUUID(text string) (uuid.UUID, bool) {
	const hexLength = 32
	if len(text) < hexLength {
		return uuid.Nil, false
	}
	text = strings.Trim(Unwrap(text), "{}")
	// uuid.Parse would take any two characters for braces, and an overlong decimal number for hex.
	if len(text) == 38 || !strings.ContainsFunc(text, func(r rune) bool { return !isDigit(r) }) {
		return uuid.Nil, false
	}
	u, err := uuid.Parse(strings.TrimPrefix(text, "0x")) // as the mysql client shows BINARY(16)
	return u, err == nil
}

func decodeUUID(u uuid.UUID) Decoded {
	d := Decoded{ID: u.String(), Layout: LayoutUUID}
	if u.Variant() != uuid.RFC4122 {
		return d // only this variant has a version
	}
	d.Parts.Version, d.has[snowflake.Version] = int64(u.Version()), true
	var stamp uuid.Time
	switch u.Version() {
	case 1, 7:
		stamp = u.Time()
	case 6:
		// google/uuid 1.6.0 leaves the version bits inside a version 6 time.
		high := binary.BigEndian.Uint64(u[:8])
		stamp = uuid.Time(high>>16<<12 | high&0xfff)
	default:
		return d
	}
	d.Parts.Time, d.has[snowflake.Time] = time.Unix(stamp.UnixTime()).UTC(), true
	return d
}

func (d Decoded) numbers(yield func(snowflake.Kind, int64) bool) {
	p := d.Parts
	for kind, value := range [...]int64{
		snowflake.Worker: p.Worker, snowflake.Sequence: p.Sequence,
		snowflake.Version: p.Version, snowflake.Type: p.Type, snowflake.Method: p.Method,
	} {
		if kind := snowflake.Kind(kind); kind != snowflake.Time && d.has[kind] && !yield(kind, value) {
			return
		}
	}
}

// AppendLine appends the form for people, with no line end, and with the time in the zone of Parts.Time.
func (d Decoded) AppendLine(b []byte) []byte {
	b = append(append(append(b, d.ID...), "  "...), d.Layout...)
	if d.has[snowflake.Time] {
		b = d.Parts.Time.AppendFormat(append(b, "  "...), TimeFormat)
	}
	for kind, value := range d.numbers {
		b = append(append(append(b, "  "...), kind.String()...), '=')
		b = strconv.AppendInt(b, value, 10)
	}
	return b
}

// AppendJSON appends one JSON object. It avoids reflection, since decode prints millions.
func (d Decoded) AppendJSON(b []byte) []byte {
	b = append(append(b, `{"id":"`...), d.ID...)
	b = strconv.AppendQuote(append(b, `","layout":`...), d.Layout)
	if d.has[snowflake.Time] {
		b = d.Parts.Time.AppendFormat(append(b, `,"time":"`...), TimeFormat)
		b = strconv.AppendInt(append(b, `","unix_ms":`...), d.Parts.Time.UnixMilli(), 10)
	}
	for kind, value := range d.numbers {
		b = append(append(append(b, `,"`...), kind.String()...), `":`...)
		b = strconv.AppendInt(b, value, 10)
	}
	return append(b, '}')
}

// MarshalJSON implements [encoding/json.Marshaler].
func (d Decoded) MarshalJSON() ([]byte, error) { return d.AppendJSON(nil), nil }
