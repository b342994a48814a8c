package store

import "strings"

// IsSQLiteDSN reports whether dsn has the form sqlite:PATH.
func IsSQLiteDSN(dsn string) bool {
	scheme, path, hasScheme := strings.Cut(strings.TrimSpace(dsn), ":")
	// A MySQL user may be called sqlite.
	return hasScheme && strings.EqualFold(scheme, "sqlite") && !strings.Contains(path, "@tcp(") && !strings.Contains(path, "@unix(")
}
