package sqlitestore

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// ParseDSN returns the path in a DSN of the form sqlite:PATH.
func ParseDSN(dsn string) (string, error) {
	_, path, _ := strings.Cut(strings.TrimSpace(dsn), ":")
	if path = strings.TrimPrefix(path, "//"); path == "" {
		return "", errors.New("the DSN names no file: write sqlite:PATH")
	}
	// The shell does not expand a tilde after "sqlite:".
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return path, nil
}
