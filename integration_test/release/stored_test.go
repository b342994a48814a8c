package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/testkit/release"
	"github.com/idalloc/idalloc/snowflake"
)

var storedSequences = []struct {
	name  string
	flags []string
	next  string
}{
	{"orders", nil, "5 6 7"},
	{"訂單/7", []string{"--start", "1000", "--fallback", "snowflake53", "--description", "a tenant's"}, "1003 1004 1005"},
	{"seats", []string{"--max-value", "4", "--cycle", "--step", "2", "--max-step", "2"}, "4 1 2"},
	{"refunds", []string{"--increment-by=-10", "--min-value=-1000", "--failover-gap", "7"}, "-31 -41 -51"},
}

func TestWhatEachReleaseStoredOpens(t *testing.T) {
	if *record != "" {
		recordFormat(t)
	}
	formats, err := filepath.Glob("testdata/*")
	require.NoError(t, err)
	require.NotEmpty(t, formats)
	for _, stored := range formats {
		t.Run(filepath.Base(stored), func(t *testing.T) {
			format, err := strconv.Atoi(filepath.Base(stored))
			require.NoError(t, err)
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS(stored)))
			t.Run("SQLite", func(t *testing.T) {
				file := filepath.Join(dir, "ids.db")
				db := sqlx.MustOpen("sqlite", file)
				defer db.Close()
				checkTables(t, format, "sqlite:"+file, db)
			})
			t.Run("MySQL", func(t *testing.T) {
				db := loadDump(t, dir)
				checkTables(t, format, db.DSN, db.Admin)
				if format >= 2 {
					assert.Equal(t, "INV-2026-00002", nextInvoice(t, db.Admin))
				}
				if format >= 3 {
					checkAdoption(t, db)
				}
			})
			t.Run("state directory", func(t *testing.T) { checkStateDir(t, format, dir) })
			t.Run("state file", func(t *testing.T) {
				path := filepath.Join(dir, "worker7.state")
				before := release.ReadFile(t, path)
				idalloc(t, "gen", "--worker", "7", "--state-file", path)
				assert.Greater(t, release.ReadFile(t, path), before)
			})
		})
	}
}

func loadDump(t *testing.T, dir string) *rig.Database {
	db := rig.Shared(t).NewDatabase(t)
	if strings.Contains(rig.Version(t, db.Admin), "MariaDB") {
		rig.MissingExtra(t, "a dump of MySQL needs MySQL, and only MariaDB is installed")
	}
	db.Admin.MustExec(release.ReadFile(t, filepath.Join(dir, "mysql.sql")))
	return db
}

func checkTables(t *testing.T, format int, dsn string, db *sqlx.DB) {
	reservedTime := func() (until []int64) {
		require.NoError(t, db.Select(&until, "SELECT `until` FROM id_worker ORDER BY worker"))
		return until
	}
	before := reservedTime()
	require.Positive(t, slices.Max(before))
	if format < 3 {
		requireOnlyMigrateAndDoctorWork(t, dsn)
	}
	idalloc(t, "migrate", "--dsn", dsn)
	assert.Equal(t, before, reservedTime())
	assert.Regexp(t, `^\d{18,}\n$`, idalloc(t, "gen", "--dsn", dsn))

	for _, sequence := range storedSequences {
		assert.Equal(t, strings.Fields(sequence.next), strings.Fields(idalloc(t, "next", sequence.name, "-n", "3", "--dsn", dsn)))
	}
	assert.Regexp(t, `(?s)fallback +snowflake53.*description +a tenant's`, idalloc(t, "show", "訂單/7", "--dsn", dsn))
	if format >= 2 {
		checkFormat2(t, dsn)
	}
	if format >= 3 {
		checkFormat3(t, dsn)
	} else {
		checkOldDefaults(t, dsn, db)
	}
}

// checkOldDefaults makes sure that rows from before format 3 keep their values until the changelog's UPDATE.
func checkOldDefaults(t *testing.T, dsn string, db *sqlx.DB) {
	assert.Regexp(t, `(?s)max_step 1000000\).*cover +1h\n.*fallback +snowflake\n`, idalloc(t, "show", "orders", "--dsn", dsn), "a stored row keeps its values")
	db.MustExec("INSERT INTO id_alloc (biz_tag) VALUES ('new')")
	assert.Regexp(t, `(?s)max_step 100000000\).*cover +1h\n.*fallback +snowflake53\n`, idalloc(t, "show", "new", "--dsn", dsn))
	update := regexp.MustCompile(`UPDATE id_alloc SET fallback[^;]*`).FindString(release.ReadFile(t, "../../CHANGELOG.md"))
	db.MustExec(update)
	assert.Regexp(t, `(?s)max_step 100000000\).*fallback +snowflake53\n`, idalloc(t, "show", "orders", "--dsn", dsn), update)
	assert.NotContains(t, idalloc(t, "show", "refunds", "--dsn", dsn), "max_step 100000000", "it has no fallback in force")
}

func requireOnlyMigrateAndDoctorWork(t *testing.T, dsn string) {
	for _, line := range []string{
		"next orders", "next orders --create", "next orders --range", "gen", "create users", "alter orders --step 5", "advance orders --by 1 --yes",
		"drop orders --yes", "list", "show orders", "export", "workers", "fence --yes", "site list", "series list", "sql CREATE_SEQUENCE_users",
		"series create so2 --format {n}", "serve --listen 127.0.0.1:0", "doctor",
	} {
		args := []string{"--dsn", dsn}
		for word := range strings.FieldsSeq(line) {
			args = append(args, strings.ReplaceAll(word, "_", " "))
		}
		printed, err := exec.CommandContext(t.Context(), rig.Binary(t), args...).CombinedOutput()
		require.Error(t, err, line)
		require.Regexp(t, "older than this program. run `idalloc migrate`", string(printed), line)
		require.Equal(t, line == "doctor", strings.Contains(string(printed), "danger"), line)
	}
}

func checkStateDir(t *testing.T, format int, dir string) {
	db := loadDump(t, dir)
	idalloc(t, "migrate", "--dsn", db.DSN)
	proxy := rig.NewProxy(t, rig.Shared(t).Addr)
	proxy.Cut()
	stateDir := t.TempDir()
	owner := ownerOf(t, stateDir, proxy.Config(db).Addr+"/"+db.Name)
	slices.Reverse(owner)
	copyState(t, filepath.Join(dir, "state"), stateDir, owner)

	ids, err := allocator.Open(t.Context(), proxy.DSN(db), allocator.WithStateDir(stateDir))
	require.NoError(t, err)
	defer ids.Close()
	orders, err := ids.Sequence(t.Context(), "orders")
	require.NoError(t, err)
	id, err := orders.Next(t.Context())
	require.NoError(t, err)
	layout := snowflake.Snowflake53
	if format < 3 {
		layout = snowflake.Snowflake
	}
	parts, err := layout.Decode(id)
	require.NoError(t, err)
	var leased struct{ Worker, Until int64 }
	require.NoError(t, db.Admin.Get(&leased, "SELECT worker, `until` FROM id_worker WHERE token IS NOT NULL"))
	assert.Equal(t, leased.Worker, parts.Worker)
	assert.Less(t, parts.Time, time.Unix(leased.Until, 0))
	if format >= 2 {
		_, err = ids.Sequence(t.Context(), "events")
		require.NoError(t, err, "it is in the journal")
	}

	proxy.Heal()
	require.NoError(t, ids.Wait(t.Context()))
	id, err = orders.Next(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 5, id)
}
