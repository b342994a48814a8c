package numbers_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// A transaction holds a scope throughout, and another waits for it. A global read lock would wait for both, and stop all writes meanwhile.
func TestTheDocumentedBackupsDoNotWaitForAGaplessQueue(t *testing.T) {
	t.Parallel()
	server := rig.Start(t, rig.Replicable(false))
	db := migrated(t, server)
	counter, pool := newCounter(t, "{n}"), openPool(t, db.Config)
	start := beginTx(t, pool)
	require.NoError(t, counter.StartAt(t.Context(), start, "", march, 1))
	require.NoError(t, start.Commit())
	holder, waiter := beginTx(t, pool), beginTx(t, pool)
	take(t, counter, holder, "", march)
	var waiting errgroup.Group
	waiting.Go(func() error {
		_, err := counter.Next(t.Context(), waiter, "", march)
		return err
	})
	db.AwaitStatement(t, "INSERT INTO id_gapless %")

	page, err := os.ReadFile("../../docs/series.md")
	require.NoError(t, err)
	commands := regexp.MustCompile(`(?m)^mysqldump (.*) shop > `).FindAllStringSubmatch(string(page), -1)
	require.Len(t, commands, 2)
	dump := func(flags string) (string, error) {
		args := regexp.MustCompile(`(?:[^ ']|'[^']*')+`).FindAllString(flags, -1)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "'", "")
		}
		output, err := server.Client(t, "mysqldump", append(args, db.Name)...).CombinedOutput()
		return string(output), err
	}
	backup, err := dump(commands[0][1])
	require.NoError(t, err, backup)
	if !strings.HasPrefix(rig.Version(t, db.Admin), "8.0.") { // whose mysqldump lacks --init-command
		refusal, err := dump(commands[1][1])
		require.Error(t, err)
		assert.Contains(t, refusal, "Lock wait timeout")
	}

	require.NoError(t, holder.Commit())
	require.NoError(t, waiting.Wait(), "the waiter has outlasted the dumps")
	require.NoError(t, waiter.Commit())

	restore := server.Client(t, "mysql", db.Name)
	restore.Stdin = strings.NewReader(backup)
	output, err := restore.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, "1", issue(t, counter, pool, "", march), "the backup has the counter as it was committed")
}
