package server_test

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/remote"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/server/servertest"
)

func TestCollationLeadsNoTokenToAnotherTeamsName(t *testing.T) {
	t.Parallel()
	const decomposed = "cafe\u0301/orders"
	db := migrated(t, rig.Shared(t), "INSERT INTO id_alloc (biz_tag) VALUES ('café/orders'), ('cafe/own')")
	for _, name := range []string{"café/inv", "cafe/so"} {
		out, err := exec.CommandContext(t.Context(), rig.Binary(t), "series", "create", name, "--format", "S-{n:4}", "--dsn", db.DSN).CombinedOutput()
		require.NoError(t, err, string(out))
	}
	var found int
	require.NoError(t, db.Admin.Get(&found,
		"SELECT (SELECT COUNT(*) FROM id_alloc WHERE biz_tag = ?) + (SELECT COUNT(*) FROM id_series WHERE name = 'cafe/inv')", decomposed))
	require.Equal(t, 2, found, "the database finds both by another spelling")

	file := filepath.Join(t.TempDir(), "tokens.yaml")
	require.NoError(t, os.WriteFile(file, []byte("- {name: cafe, token: "+token+", sequences: [cafe*], rights: [draw, remote]}"), 0o600))
	p := serveWithToken(t, db.DSN, "", "--tokens", file)
	for _, path := range []string{"/v1/series/cafe%2Finv/next", "/v1/sequences/" + url.PathEscape(decomposed) + "/next"} {
		_, err := p.get(t.Context(), path)
		require.ErrorContains(t, err, "not_found")
	}
	number, err := p.get(t.Context(), "/v1/series/cafe%2Fso/next")
	require.NoError(t, err)
	require.Contains(t, number, "S-0001")

	ids, err := remote.Open(t.Context(), remote.Config{Servers: []string{p.url}, Token: token}, allocator.WithLogger(servertest.Quiet))
	require.NoError(t, err)
	defer ids.Close()
	_, err = ids.Sequence(t.Context(), decomposed)
	require.ErrorIs(t, err, allocator.ErrNotFound)
	own, err := ids.Sequence(t.Context(), "cafe/own")
	require.NoError(t, err)
	_, err = own.Next(t.Context())
	require.NoError(t, err)

	const held = `SELECT COUNT(*) FROM id_worker WHERE holder LIKE '"cafe" %' AND token IS NOT NULL`
	waitUntil(t, "the team has a lease", func() bool { return db.Admin.Get(&found, held) == nil && found == 1 })
	require.NoError(t, ids.Close())
	require.NoError(t, db.Admin.Get(&found, held))
	require.Zero(t, found, "the team has given its lease back")
}
