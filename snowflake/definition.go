package snowflake

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const exampleDefinition = "epoch=2024-01-01,tick=1ms,time:41,worker:10,sequence:12"

// ParseLayout returns the preset of that name, in any letter case, or else a layout named "custom" from a definition:
//
//	epoch=2024-01-01,tick=1ms,time:41,worker:10,sequence:12
//
// The epoch is a date in UTC, an RFC 3339 time or Unix milliseconds. The tick defaults to 1ms. Fields are KIND:BITS,
// or KIND:BITS=VALUE for a constant, from the highest bits to the lowest. Commas or spaces separate the items.
func ParseLayout(text string) (*Layout, error) {
	if !strings.ContainsAny(text, ":=") {
		return preset(text)
	}
	return parseDefinition("custom", text)
}

func parseDefinition(name, text string) (*Layout, error) {
	var (
		epoch  time.Time
		tick   = time.Millisecond
		fields []Field
		seen   = map[string]bool{}
	)
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		var err error
		key, value, _ := strings.Cut(strings.ToLower(item), "=")
		switch {
		case seen[key]:
			err = fmt.Errorf("%s is given twice", key)
		case key == "epoch":
			epoch, err = parseEpoch(value)
			seen[key] = true
		case key == "tick":
			tick, err = time.ParseDuration(value)
			seen[key] = true
		default:
			var f Field
			f, err = parseField(key, value)
			fields = append(fields, f)
		}
		if err != nil {
			return nil, fmt.Errorf("layout item %q: %w; a definition looks like %s", item, err, exampleDefinition)
		}
	}
	if !seen["epoch"] {
		return nil, fmt.Errorf("the layout has no epoch; a definition looks like %s", exampleDefinition)
	}
	return NewLayout(name, epoch, tick, fields...)
}

func parseEpoch(text string) (time.Time, error) {
	if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
		// Unix seconds and a date without dashes would both pass for a moment early in 1970.
		if millis > 0 && millis < 1e11 {
			return time.Time{}, errors.New("too small for Unix milliseconds: multiply seconds by 1000, or write a date")
		}
		return time.UnixMilli(millis), nil
	}
	for _, format := range []string{time.DateOnly, time.RFC3339} {
		if t, err := time.Parse(format, strings.ToUpper(text)); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New("not a date, an RFC 3339 time or Unix milliseconds")
}

func parseField(kindAndBits, value string) (Field, error) {
	name, width, _ := strings.Cut(kindAndBits, ":")
	kind := slices.Index(kindNames[:], name)
	if kind < 0 {
		return Field{}, fmt.Errorf("not epoch=, tick= or one of the fields %s", strings.Join(kindNames[:], ", "))
	}
	f := Field{Kind: Kind(kind)}
	var err error
	if f.Bits, err = strconv.Atoi(width); err != nil {
		return Field{}, fmt.Errorf("write the width as %s:BITS", name)
	}
	if value != "" {
		if f.Value, err = strconv.ParseInt(value, 10, 64); err != nil {
			return Field{}, errors.New("the value is not a whole number")
		}
	}
	return f, nil
}

// String returns the layout's definition, as [ParseLayout] reads it. For vesta it covers the layout's own type only.
func (l *Layout) String() string { return l.define(l.fields) }

// Spec returns a canonical definition. Layouts whose generators make the same IDs have the same Spec, whatever they
// and their constant bits are called, so it is the key under which to share a generator.
func (l *Layout) Spec() string { return l.spec }

func (l *Layout) define(fields []Field) string {
	items := []string{fmt.Sprintf("epoch=%d,tick=%s", l.epochMillis, l.Tick())}
	for _, f := range fields {
		items = append(items, f.String())
	}
	return strings.Join(items, ",")
}

// canonicalFields turns each run of constants into one Fixed field, and drops leading zero bits.
func (l *Layout) canonicalFields() []Field {
	var fields []Field
	for _, f := range l.fields {
		if !f.Kind.constant() {
			fields = append(fields, f)
			continue
		}
		for i := f.Bits - 1; i >= 0; i-- {
			bit := f.Value >> i & 1
			switch last := len(fields) - 1; {
			case last >= 0 && fields[last].Kind == Fixed:
				fields[last].Bits++
				fields[last].Value = fields[last].Value<<1 | bit
			case last >= 0 || bit == 1:
				fields = append(fields, Field{Kind: Fixed, Bits: 1, Value: bit})
			}
		}
	}
	return fields
}
