package snowflake

import (
	"fmt"
	"time"
)

// Parts are the fields of one ID. Those that its layout lacks are 0.
type Parts struct {
	Time     time.Time
	Worker   int64
	Sequence int64
	Version  int64
	Type     int64
	Method   int64
}

// Decode splits an ID into its parts. The time is the start of the ID's tick, in UTC.
// It fails only if the ID lacks the layout's fixed bits: most numbers are valid in most layouts.
func (l *Layout) Decode(id int64) (parts Parts, err error) {
	err = l.DecodeInto(id, &parts)
	return
}

// DecodeInto is [Layout.Decode] for tight loops, where copying the parts out costs as much as finding them.
func (l *Layout) DecodeInto(id int64, p *Parts) error {
	if id&l.fixedMask != l.fixedBits {
		return l.foreign(id)
	}
	p.Type = l.slots[Type].get(id)
	l = l.ofType(p.Type)
	// timeOf, spelled so that the compiler can drop its signed division and range checks.
	millis := uint64(l.epochFraction + l.slots[Time].get(id)*l.tickMillis)
	p.Time = time.Unix(l.epochSecond+int64(millis/1000), int64(millis%1000)*1e6).UTC()
	p.Worker, p.Sequence = l.slots[Worker].get(id), l.slots[Sequence].get(id)
	p.Version, p.Method = l.slots[Version].get(id), l.slots[Method].get(id)
	return nil
}

func (l *Layout) foreign(id int64) error {
	return fmt.Errorf("%d is not a %s ID: its fixed or unused bits do not match; try another layout", id, l.name)
}

// Make is the inverse of [Layout.Decode]. It rounds the time down to a tick, and takes every field from p,
// including version, type and method. A part that does not fit is an error.
func (l *Layout) Make(p Parts) (int64, error) {
	l = l.ofType(p.Type)
	values := [Fixed]int64{Worker: p.Worker, Sequence: p.Sequence, Version: p.Version, Type: p.Type, Method: p.Method}
	id := l.fixedBits
	for kind, value := range values {
		if err := l.check(Kind(kind), value); err != nil {
			return 0, err
		}
		id |= l.slots[kind].put(value)
	}
	tick, err := l.tickOf(p.Time)
	if err != nil {
		return 0, err
	}
	return id | l.slots[Time].put(tick), nil
}
