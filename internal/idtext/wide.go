package idtext

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/oklog/ulid/v2"

	"github.com/idalloc/idalloc/snowflake"
)

// This file decodes IDs of 128 bits: UUIDs and ULIDs.

// allDigits is true of an overlong decimal number, which would pass for hex or base 32.
func allDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !isDigit(r) })
}

// parseUUID takes the usual forms, and BINARY(16) as clients and dumps show it: 0x… or x'…'.
func parseUUID(text string) (uuid.UUID, bool) {
	const hexLength = 32
	if len(text) < hexLength {
		return uuid.Nil, false
	}
	text = strings.ToLower(strings.Trim(Unwrap(text), "{}"))
	// uuid.Parse would take any two characters for braces.
	if len(text) == 38 || allDigits(text) {
		return uuid.Nil, false
	}
	u, err := uuid.Parse(strings.TrimPrefix(strings.TrimPrefix(text, "0x"), "x'"))
	return u, err == nil
}

func parseULID(text string) (ulid.ULID, bool) {
	if len(text) < ulid.EncodedSize {
		return ulid.ULID{}, false
	}
	text = strings.ToUpper(Unwrap(text))
	id, err := ulid.ParseStrict(text)
	// No ULID starts with 0X before the year 2981, so that is hex.
	return id, err == nil && !allDigits(text) && !strings.HasPrefix(text, "0X")
}

func decodeULID(id ulid.ULID) Decoded {
	d := Decoded{ID: id.String(), Layout: LayoutULID}
	d.Parts.Time, d.has[snowflake.Time] = id.Timestamp().UTC(), true
	return d
}

// decodeAsULID also takes a ULID's 16 bytes in the forms of a UUID, as databases keep them.
func decodeAsULID(text string) (Decoded, error) {
	if u, ok := parseUUID(text); ok {
		return decodeULID(ulid.ULID(u)), nil
	}
	if id, ok := parseULID(text); ok {
		return decodeULID(id), nil
	}
	return Decoded{}, fmt.Errorf("%s is not a ULID: give its 26 characters, or its 16 bytes in hex", Quote(text))
}

func decodeAsSwapped(text string) (Decoded, error) {
	stored, ok := parseUUID(text)
	if !ok {
		return Decoded{}, fmt.Errorf("%s is not a stored UUID: give its 16 bytes in hex, after 0x", Quote(text))
	}
	return decodeUUID(unswap(stored)), nil
}

// unswap undoes MySQL's UUID_TO_BIN(u, 1), which puts a UUID's first three groups in reverse order.
func unswap(stored uuid.UUID) uuid.UUID {
	return uuid.UUID(slices.Concat(stored[4:8], stored[2:4], stored[:2], stored[8:]))
}

// decodeDoubtfulUUID reads u as it stands, and notes if it makes sense only as UUID_TO_BIN(u, 1) stores it.
func decodeDoubtfulUUID(u uuid.UUID) Decoded {
	d := decodeUUID(u)
	if swapped := unswap(u); swapped.Version() == 1 && !d.plausible() {
		if other := decodeUUID(swapped); other.plausible() {
			d.TimeIfSwapped = other.Parts.Time
		}
	}
	return d
}

// plausible reports whether a UUID has a version that is in use and, if it has a time, one that a clock can have shown.
func (d Decoded) plausible() bool {
	if d.has[snowflake.Time] {
		return d.Parts.Time.Unix() >= 0 && !d.InFuture(time.Now())
	}
	return slices.Contains([]int64{3, 4, 5, 8}, d.Parts.Version)
}

func decodeUUID(u uuid.UUID) Decoded {
	d := Decoded{ID: u.String(), Layout: LayoutUUID}
	if u.Variant() != uuid.RFC4122 {
		return d // only this variant has a version
	}
	d.Parts.Version, d.has[snowflake.Version] = int64(u.Version()), true
	switch u.Version() {
	case 1, 7:
		d.Parts.Time = time.Unix(u.Time().UnixTime())
	case 6:
		// google/uuid 1.6.0 leaves the version bits inside a version 6 time.
		high := binary.BigEndian.Uint64(u[:8])
		d.Parts.Time = time.Unix(uuid.Time(high>>16<<12 | high&0xfff).UnixTime())
	default:
		return d
	}
	d.Parts.Time, d.has[snowflake.Time] = d.Parts.Time.UTC(), true
	return d
}
