package compare_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/compare/outage"
)

// The drills mostly wait, so they run side by side.
func TestDrill(t *testing.T) {
	t.Parallel()
	db := rig.Shared(t).NewDatabase(t)
	onMySQL, story, complaint := command(t, t.TempDir(), "drill", "--dsn", db.DSN)
	embedded, record, _ := command(t, t.TempDir(), "drill", "--json")
	unprotected, failure, reason := command(t, t.TempDir(), "drill", "--fallback", "none", "--dsn", db.DSN)
	require.NoError(t, onMySQL.Start())
	require.NoError(t, embedded.Start())
	require.NoError(t, unprotected.Start())

	assert.NoError(t, onMySQL.Wait(), "%s", complaint)
	assert.Regexp(t, `(?s)up +█.* \d{1,5}\n.*cuts its own link.*CUT +░.* \d{16}\n.*link is back.*up +█.* \d{1,6}\n.*PASS: .* 0 failed calls, 0 duplicates`, story.String())

	assert.NoError(t, embedded.Wait())
	var result outage.Result
	assert.NoError(t, json.Unmarshal(record.Bytes(), &result))
	assert.NoError(t, result.Err())
	assert.Positive(t, result.Snowflakes)

	assert.Error(t, unprotected.Wait())
	assert.Equal(t, 1, unprotected.ProcessState.ExitCode())
	assert.Contains(t, failure.String(), "FAIL: ")
	assert.Contains(t, reason.String(), "calls failed")
	assert.Empty(t, tables(t, db))
}
