package sequence

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// The prefixes of the rows that idalloc keeps for itself. Such names pass [ValidateName]
// in every release, since a fence would not move a row that fails it.
const (
	// ReservedPrefix starts the name of each row that counts one period of a series, as in _series:so:2026-03-01.
	ReservedPrefix = "_series:"
	// DroppedPrefix starts the name of each row that keeps the counter of a dropped sequence, as in _dropped:orders.
	DroppedPrefix = "_dropped:"
)

// IsReserved reports whether a name starts with either prefix, in any letter case.
func IsReserved(name string) bool { return hasPrefix(name, ReservedPrefix) || IsDropped(name) }

// IsDropped reports whether a name starts with [DroppedPrefix], in any letter case.
func IsDropped(name string) bool { return hasPrefix(name, DroppedPrefix) }

func hasPrefix(name, prefix string) bool {
	return len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix)
}

// DroppedName returns the name of the row that keeps a sequence's counter once it is dropped.
// A name that leaves no room for the prefix has its end replaced by a hash. Stored rows depend on this.
func DroppedName(name string) string {
	whole := []rune(DroppedPrefix + name)
	if len(whole) <= maxNameLength {
		return string(whole)
	}
	hash := sha256.Sum256([]byte(strings.ToLower(name)))
	end := fmt.Sprintf("~%x", hash[:8])
	return string(whole[:maxNameLength-len(end)]) + end
}

// RefuseReserved returns an [ErrInvalid] for a name that may be neither created
// nor dropped by hand. Either could make a sequence or a series start again at 1.
func RefuseReserved(name string) error {
	switch {
	case IsDropped(name):
		return fmt.Errorf("%w name %q: rows that start with %s keep the counters of dropped sequences; "+
			"choose another name, or remove such a row with `idalloc drop NAME --forget`", ErrInvalid, name, DroppedPrefix)
	case IsReserved(name):
		return fmt.Errorf("%w name %q: rows that start with %s belong to series, which would repeat numbers if one were added or dropped by hand; "+
			"choose another name, or see `idalloc series --help`", ErrInvalid, name, ReservedPrefix)
	}
	return nil
}
