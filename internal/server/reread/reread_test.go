package reread_test

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server/reread"
)

func TestValueFollowsItsFileAndOutlastsAWrongOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "number")
		write := func(text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o600)) }
		write("1")
		value, err := reread.Load(func(files [][]byte) (*int, error) {
			n, err := strconv.Atoi(string(files[0]))
			return &n, err
		}, 100, path)
		require.NoError(t, err)
		var log strings.Builder
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go value.Watch(ctx, slog.New(slog.NewTextHandler(&log, nil)))
		after := func(seconds int) int {
			time.Sleep(time.Duration(seconds) * time.Second)
			synctest.Wait()
			return *value.Get()
		}

		write("2")
		require.Equal(t, 1, after(3), "the file may be half written")
		write("23")
		require.Equal(t, 23, after(5))
		write("many")
		require.Equal(t, 23, after(60))
		require.NoError(t, os.Remove(path))
		require.Equal(t, 23, after(60))
		write("4")
		require.Equal(t, 4, after(5))
		require.Equal(t, 2, strings.Count(log.String(), "the last good one stays in force"), log.String())
		require.Equal(t, 2, strings.Count(log.String(), "level=INFO"), log.String())
	})
}
