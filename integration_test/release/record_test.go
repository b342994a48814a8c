package release_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/testkit/release"
)

var record = flag.String("record", "", "store what this code writes as testdata/`NAME`, for a release that changes a format")

// ownerOf returns what ties a state directory to its place, each followed by
// the word that stands for it in testdata.
func ownerOf(t *testing.T, stateDir, address string) []string {
	host, err := os.Hostname()
	require.NoError(t, err)
	return []string{stateDir, "DIRECTORY", address, "DATABASE", `"host":"` + host + `"`, `"host":"HOST"`}
}

func copyState(t *testing.T, from, to string, replacements []string) {
	require.NoError(t, os.MkdirAll(to, 0o750))
	paths, err := filepath.Glob(filepath.Join(from, "slot-0.*.*"))
	require.NoError(t, err)
	for _, path := range paths {
		name := filepath.Base(path)
		text := strings.NewReplacer(replacements...).Replace(release.ReadFile(t, filepath.Join(from, name)))
		require.NoError(t, os.WriteFile(filepath.Join(to, name), []byte(text), 0o600))
	}
}

func recordFormat(t *testing.T) {
	dir := filepath.Join("testdata", *record)
	require.NoError(t, os.MkdirAll("testdata", 0o750))
	require.NoError(t, os.Mkdir(dir, 0o750), "what a release has stored is never recorded anew")
	server := rig.Start(t, rig.Options{Local: true})
	db, file := server.NewDatabase(t), filepath.Join(dir, "ids.db")
	for _, dsn := range []string{db.DSN, "sqlite:" + file} {
		for _, sequence := range storedSequences {
			idalloc(t, append([]string{"create", sequence.name, "--dsn", dsn}, sequence.flags...)...)
			idalloc(t, "next", sequence.name, "-n", "3", "--dsn", dsn)
		}
		idalloc(t, "gen", "--dsn", dsn)
	}
	sqlite := sqlx.MustOpen("sqlite", file)
	for dsn, pool := range map[string]*sqlx.DB{db.DSN: db.Admin, "sqlite:" + file: sqlite} {
		storeFormat2(t, dsn, pool)
		storeFormat3(t, dsn)
	}
	storeAdoption(t, db)
	require.Equal(t, "INV-2026-00001", nextInvoice(t, db.Admin))

	stateDir := t.TempDir()
	idalloc(t, "next", "orders", "--dsn", db.DSN, "--state-dir", stateDir)
	idalloc(t, "next", "orders", "--dsn", "sqlite:"+file)
	// The state is copied from a running process, whose journal has a name that the list lacks.
	ids, err := allocator.Open(t.Context(), db.DSN, allocator.WithStateDir(stateDir))
	require.NoError(t, err)
	_, err = ids.Sequence(t.Context(), "events")
	require.NoError(t, err)
	copyState(t, stateDir, filepath.Join(dir, "state"), ownerOf(t, stateDir, server.Addr+"/"+db.Name))
	require.NoError(t, ids.Close())
	idalloc(t, "gen", "--worker", "7", "--state-file", filepath.Join(dir, "worker7.state"))

	// A dump is loaded into another server, and a fence would blur the counters.
	const anonymous = "UPDATE id_worker SET holder = ''; UPDATE id_server SET fence_enabled = FALSE"
	db.Admin.MustExec(anonymous)
	sqlite.MustExec(anonymous + "; VACUUM")
	require.NoError(t, sqlite.Close())
	require.NoError(t, os.Remove(file+".lock"))
	dump := output(t, server.Client(t, "mysqldump", "--skip-comments", "--set-gtid-purged=OFF", db.Name))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "mysql.sql"), []byte(dump), 0o600))
}
