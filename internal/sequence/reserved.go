package sequence

import (
	"fmt"
	"strings"
)

// ReservedPrefix starts the name of each row that counts one period of a series,
// as in _series:so:2026-03-01. Such names pass [ValidateName] in every release,
// since a fence would not move a row that fails it.
const ReservedPrefix = "_series:"

// IsReserved reports whether a name starts with [ReservedPrefix], in any letter case.
func IsReserved(name string) bool {
	return len(name) >= len(ReservedPrefix) && strings.EqualFold(name[:len(ReservedPrefix)], ReservedPrefix)
}

// RefuseReserved returns an [ErrInvalid] for a name that may be neither created
// nor dropped by hand. Either could make a series start a period again at 1.
func RefuseReserved(name string) error {
	if !IsReserved(name) {
		return nil
	}
	return fmt.Errorf("%w name %q: rows that start with %s belong to series, which would repeat numbers if one were added or dropped by hand; "+
		"choose another name, or see `idalloc series --help`", ErrInvalid, name, ReservedPrefix)
}
