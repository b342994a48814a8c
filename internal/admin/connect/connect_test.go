package connect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAServersDSNMayNameNoDatabase(t *testing.T) {
	_, err := Parse("app@tcp(db)/")
	require.ErrorContains(t, err, "names no database")
	target, err := ParseServer("app@tcp(db)/")
	require.NoError(t, err)
	db, err := target.Store()
	require.NoError(t, err)
	require.NoError(t, db.Close())
	require.Empty(t, target.MySQL.DBName)
}

func TestASecretIsReadAsEditorsSaveIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	for _, saved := range []string{"pä ", "pä \n", "\uFEFFpä \r\n", "\xff\xfep\x00\xe4\x00 \x00\r\x00\n\x00"} {
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		secret, err := ReadSecret(path)
		require.NoError(t, err)
		require.Equal(t, "pä ", secret)
	}
}

func TestAFilePastItsLimitIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large")
	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("x", 4<<20+1)), 0o600))
	target, err := Parse("app@tcp(db)/shop")
	require.NoError(t, err)
	require.ErrorContains(t, target.UsePasswordFile(path), "limit of 64 KiB")
	require.ErrorContains(t, target.UseCA(path), "limit of 4 MiB")
}
