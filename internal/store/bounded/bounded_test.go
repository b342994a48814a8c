package bounded

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnEndlessStreamIsRefused(t *testing.T) {
	_, err := ReadAll(rand.Reader, 64<<10)
	require.EqualError(t, err, "it is larger than the limit of 64 KiB")
}

func TestAFileIsReadUpToTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	_, err := ReadFile(path, 4)
	require.ErrorIs(t, err, fs.ErrNotExist)

	require.NoError(t, os.WriteFile(path, []byte("four"), 0o600))
	data, err := ReadFile(path, 4)
	require.NoError(t, err)
	require.Equal(t, "four", string(data))
	_, err = ReadFile(path, 3)
	require.EqualError(t, err, "read "+path+": it is larger than the limit of 3 B")
}
