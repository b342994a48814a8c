package snowflake

import (
	"fmt"
	"strconv"
)

// Kind says what a [Field] holds.
type Kind uint8

// Time, Worker and Sequence vary from ID to ID. The other kinds are constant for one generator.
const (
	Time     Kind = iota // ticks since the layout's epoch
	Worker               // who made the ID
	Sequence             // tells apart the IDs of one worker in one tick
	Version
	Type
	Method
	Fixed // bits that every ID of the layout has; the only kind that may appear twice
)

var kindNames = [...]string{"time", "worker", "sequence", "version", "type", "method", "fixed"}

// String returns the kind's name in a layout definition.
func (k Kind) String() string {
	if k > Fixed {
		return "kind " + strconv.Itoa(int(k))
	}
	return kindNames[k]
}

func (k Kind) constant() bool { return k >= Version }

// Field is a run of bits in an ID.
type Field struct {
	Kind Kind
	Bits int
	// Value is what a generator writes into a Version, Type, Method or Fixed field.
	Value int64
}

// Max returns the largest value that fits the field.
func (f Field) Max() int64 { return 1<<f.Bits - 1 }

// String returns the field as a layout definition spells it: "worker:10", "method:2=1".
func (f Field) String() string {
	if f.Value != 0 || f.Kind == Fixed {
		return fmt.Sprintf("%s:%d=%d", f.Kind, f.Bits, f.Value)
	}
	return fmt.Sprintf("%s:%d", f.Kind, f.Bits)
}

func (f Field) validate() error {
	switch {
	case f.Kind > Fixed:
		return fmt.Errorf("unknown field %s", f.Kind)
	case f.Bits < 1 || f.Bits > 62:
		return fmt.Errorf("%s has %d bits: give it 1 to 62", f.Kind, f.Bits)
	case !f.Kind.constant() && f.Value != 0:
		return fmt.Errorf("%s takes no value: only version, type, method and fixed do", f.Kind)
	case f.Value < 0 || f.Value > f.Max():
		return fmt.Errorf("%s %d is out of range: use 0 to %d", f.Kind, f.Value, f.Max())
	}
	return nil
}

// slot is where a field sits in an ID. The zero slot is an absent field, which reads as 0.
type slot struct {
	shift uint8
	max   int64
}

// The "& 63" spares the compiler a test for oversized shifts.
func (s slot) get(id int64) int64    { return id >> (s.shift & 63) & s.max }
func (s slot) put(value int64) int64 { return value << (s.shift & 63) }
