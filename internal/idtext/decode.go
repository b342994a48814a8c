package idtext

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/idalloc/idalloc/snowflake"
)

// The values of [Decoded.Layout] that are not snowflake layouts.
const (
	LayoutSequence = "sequence"
	LayoutUUID     = "uuid"
	LayoutULID     = "ulid"
)

// LayoutSwappedUUID asks [NewDecoder] for a UUID as MySQL's UUID_TO_BIN(u, 1) stores it.
const LayoutSwappedUUID = "uuid-swapped"

// Decoded is what an ID says about itself. In JSON it has id (a string) and layout, then those of time, unix_ms,
// worker, sequence, version, type, method and time_if_swapped that it has.
type Decoded struct {
	ID     string // signed decimal, or the canonical form of a UUID or ULID
	Layout string
	// Parts.Time is zero if the ID holds no time.
	Parts snowflake.Parts
	// TimeIfSwapped is set for a UUID that makes sense only as [LayoutSwappedUUID].
	TimeIfSwapped time.Time
	has           [snowflake.Fixed]bool
}

// A Decoder reads one pasted ID.
type Decoder func(text string) (Decoded, error)

var uuidLayout = regexp.MustCompile(`^uuid[1-8]?$`)

// NewDecoder takes what [snowflake.ParseLayout] does, or uuid, uuid-swapped or ulid. With no name, each value speaks for itself.
func NewDecoder(layoutName string) (Decoder, error) {
	var layout *snowflake.Layout
	switch name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(layoutName)), "_", "-"); {
	case name == LayoutULID:
		return decodeAsULID, nil
	case name == LayoutSwappedUUID:
		return decodeAsSwapped, nil
	case name != "" && !uuidLayout.MatchString(name):
		var err error
		if layout, err = snowflake.ParseLayout(layoutName); err != nil {
			return nil, fmt.Errorf("%w; 128-bit IDs take uuid, uuid-swapped or ulid", err)
		}
	}
	return func(text string) (Decoded, error) { return Decode(text, layout) }, nil
}

// Decode reads a pasted ID, UUID or ULID. With a nil layout, the value tells which of a sequence's sources made it.
func Decode(text string, layout *snowflake.Layout) (Decoded, error) {
	if u, ok := parseUUID(text); ok {
		return decodeDoubtfulUUID(u), nil
	}
	if id, ok := parseULID(text); ok {
		return decodeULID(id), nil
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

// InFuture reports whether the ID's time is too late to be true. No lease begins more than 30 days ahead.
func (d Decoded) InFuture(now time.Time) bool {
	return d.Parts.Time.After(now.Add(31 * 24 * time.Hour))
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
	if !d.TimeIfSwapped.IsZero() {
		b = d.TimeIfSwapped.In(d.Parts.Time.Location()).AppendFormat(append(b, "  time_if_swapped="...), TimeFormat)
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
	if !d.TimeIfSwapped.IsZero() {
		b = append(d.TimeIfSwapped.In(d.Parts.Time.Location()).AppendFormat(append(b, `,"time_if_swapped":"`...), TimeFormat), '"')
	}
	return append(b, '}')
}

// MarshalJSON implements [encoding/json.Marshaler].
func (d Decoded) MarshalJSON() ([]byte, error) { return d.AppendJSON(nil), nil }
