package mysqlstore

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCheckVersionSaysWhatAServerLacks(t *testing.T) {
	for _, version := range []string{"8.0.16", "8.4.3-3", "9.1.0", "8.0.40-Vitess", "10.11.6-MariaDB-log", "5.5.5-11.4.2-MariaDB"} {
		assert.NoError(t, checkVersion(version), version)
	}
	for version, want := range map[string]string{
		"8.0.15":             "too old",
		"10.6.18-MariaDB":    "too old",
		"8.0.11-TiDB-v8.5.0": "lacks the function UUID_SHORT",
		"5.7.25-TiDB-v6.5.0": "lacks the function UUID_SHORT",
		"8.4.0-TiDB-v9.0.0":  "lacks the function UUID_SHORT",
	} {
		assert.ErrorContains(t, checkVersion(version), want, version)
	}
}
