// Package snowflake generates, decodes and makes 64-bit IDs that hold a time, a worker and a sequence.
//
// A [Layout] says which bits hold what. A [Generator] issues IDs in any layout, either for a worker that
// you assign ([NewGenerator], [OpenGenerator]) or on a [Lease] of a worker's time.
package snowflake

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// maxSpanMillis keeps all arithmetic on a layout's times far from overflow. It is 285,000 years.
const maxSpanMillis = 1 << 53

// Layout describes the IDs of one format: its fields, its epoch and its tick. It is immutable.
type Layout struct {
	name   string
	spec   string
	fields []Field

	epochMillis                int64
	tickMillis                 int64
	epochSecond, epochFraction int64 // the same epoch, as seconds and milliseconds
	slots                      [Fixed]slot
	fixedMask                  int64 // Fixed fields, and the unused bits above the first field
	fixedBits                  int64
	constants                  int64 // fixedBits, and the values of version, type and method

	// byType is set where an ID's own type bit picks the widths and the tick, as in vesta.
	byType *[2]*Layout
}

// NewLayout defines a layout. Fields are listed from the highest bits to the lowest, and must include a Time and a
// Sequence. If they take fewer than 64 bits, the bits above them are zero. Epoch and tick are whole milliseconds.
func NewLayout(name string, epoch time.Time, tick time.Duration, fields ...Field) (*Layout, error) {
	if err := validateLayout(name, epoch, tick, fields); err != nil {
		return nil, fmt.Errorf("layout %s: %w", name, err)
	}
	l := &Layout{
		name: name, fields: slices.Clone(fields),
		epochMillis: epoch.UnixMilli(), tickMillis: tick.Milliseconds(),
		epochSecond: epoch.Unix(), epochFraction: int64(epoch.Nanosecond() / 1e6),
		fixedMask: -1,
	}
	shift := 0
	for _, f := range slices.Backward(fields) {
		s := slot{shift: uint8(shift), max: f.Max()}
		shift += f.Bits
		l.constants |= s.put(f.Value)
		if f.Kind == Fixed {
			l.fixedBits |= s.put(f.Value)
			continue
		}
		l.slots[f.Kind] = s
		l.fixedMask &^= s.put(s.max)
	}
	l.spec = l.define(l.canonicalFields())
	return l, nil
}

func validateLayout(name string, epoch time.Time, tick time.Duration, fields []Field) error {
	var widths [Fixed + 1]int
	total := 0
	for _, f := range fields {
		if err := f.validate(); err != nil {
			return err
		}
		if f.Kind != Fixed && widths[f.Kind] != 0 {
			return fmt.Errorf("%s appears twice: list it once", f.Kind)
		}
		widths[f.Kind] = f.Bits
		total += f.Bits
	}
	switch {
	case name == "":
		return errors.New("the name is empty")
	case widths[Time] == 0 || widths[Sequence] == 0:
		return errors.New("it needs a time field and a sequence field")
	case total > 64:
		return fmt.Errorf("the fields take %d bits: at most 64 fit", total)
	case epoch.Before(time.Unix(0, 0)) || epoch.Year() > 9999 || epoch.Nanosecond()%1e6 != 0:
		return fmt.Errorf("epoch %s is not a whole millisecond in the years 1970 to 9999", epoch.UTC().Format(time.RFC3339Nano))
	case tick < time.Millisecond || tick > time.Hour || tick%time.Millisecond != 0:
		return fmt.Errorf("tick %s is not a whole number of milliseconds from 1ms to 1h", tick)
	case tick.Milliseconds() > maxSpanMillis>>widths[Time]:
		return fmt.Errorf("%d bits of %s ticks last over 285,000 years: give time fewer bits", widths[Time], tick)
	}
	return nil
}

// Name returns the layout's name.
func (l *Layout) Name() string { return l.name }

// Epoch returns the start of the first tick, in UTC.
func (l *Layout) Epoch() time.Time { return l.timeOf(0) }

// End returns the first moment that the layout cannot hold, in UTC.
func (l *Layout) End() time.Time { return l.timeOf(l.slots[Time].max + 1) }

// Tick returns the unit of the time field.
func (l *Layout) Tick() time.Duration { return time.Duration(l.tickMillis) * time.Millisecond }

// MaxWorker returns the largest worker that fits; 0 if the layout has no worker field.
func (l *Layout) MaxWorker() int64 { return l.slots[Worker].max }

// Fields returns the fields from the highest bits to the lowest.
func (l *Layout) Fields() []Field { return slices.Clone(l.fields) }

// Field returns the highest field of a kind, and whether the layout has one.
func (l *Layout) Field(kind Kind) (Field, bool) {
	for _, f := range l.fields {
		if f.Kind == kind {
			return f, true
		}
	}
	return Field{}, false
}

// With returns a layout of the same name whose generators write value as the Version, Type or Method.
// In the vesta layouts the type also picks the widths and the tick. In every preset, version 1 makes IDs negative.
func (l *Layout) With(kind Kind, value int64) (*Layout, error) {
	if !kind.constant() || kind >= Fixed {
		return nil, fmt.Errorf("a layout's %s cannot be set: only its version, type and method can", kind)
	}
	if err := l.check(kind, value); err != nil {
		return nil, err
	}
	shape := l
	if kind == Type {
		shape = l.ofType(value)
	}
	fields := shape.Fields()
	for i, f := range fields {
		if f.Kind == kind {
			fields[i].Value = value
		} else if f.Kind.constant() && f.Kind != Fixed {
			fields[i].Value = l.slots[f.Kind].get(l.constants)
		}
	}
	changed, err := NewLayout(l.name, shape.Epoch(), shape.Tick(), fields...)
	if err != nil {
		return nil, err
	}
	changed.byType = l.byType
	return changed, nil
}

func (l *Layout) ofType(value int64) *Layout {
	if l.byType == nil {
		return l
	}
	return l.byType[value&1]
}

func (l *Layout) check(kind Kind, value int64) error {
	switch limit := l.slots[kind].max; {
	case value >= 0 && value <= limit:
		return nil
	case limit == 0:
		return fmt.Errorf("layout %s has no %s field, so it cannot hold %s %d", l.name, kind, kind, value)
	default:
		return fmt.Errorf("%s %d is out of range for layout %s: use 0 to %d", kind, value, l.name, limit)
	}
}

func (l *Layout) timeOf(tick int64) time.Time {
	return time.UnixMilli(l.epochMillis + tick*l.tickMillis).UTC()
}

// tickOf returns the tick that holds t.
func (l *Layout) tickOf(t time.Time) (int64, error) {
	switch {
	case t.Before(l.Epoch()):
		return 0, fmt.Errorf("%s is before layout %s begins, at %s", stamp(t), l.name, stamp(l.Epoch()))
	case !t.Before(l.End()):
		return 0, fmt.Errorf("%s is past the end of layout %s, at %s", stamp(t), l.name, stamp(l.End()))
	}
	return (t.UnixMilli() - l.epochMillis) / l.tickMillis, nil
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.999Z07:00") }
