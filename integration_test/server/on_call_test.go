package server_test

import (
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/remote"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/integration_test/rig/browser"
	"github.com/idalloc/idalloc/internal/server/servertest"
)

func (b tab) open(t *testing.T, p *process) {
	t.Helper()
	require.NoError(t, chromedp.Do(b, chromedp.Navigate(strings.Replace(p.url, "://", "://anyone:"+token+"@", 1))))
}

func (b tab) filter(t *testing.T, name string) {
	t.Helper()
	b.run(t, fmt.Sprintf(`document.querySelector("input").value = %q, document.querySelector("button").click()`, name))
}

// The cases share a browser at a phone's width. Each leaves the database as healthy as it found it.
func TestStatusPageForSomeoneOnCall(t *testing.T) {
	t.Parallel()
	b, mysql := tab{browser.New(t)}, rig.Shared(t)
	require.NoError(t, chromedp.Do(b, chromedp.EmulateViewport(390, 844)))
	db := migrated(t, mysql, tenants(3000),
		"UPDATE id_alloc SET max_id = 79001 WHERE biz_tag = 'tenant-02999'",
		"INSERT INTO id_alloc (biz_tag) VALUES ('ranged'), ('tiny'), ('far'), ('tenant-00')",
		"INSERT INTO id_alloc (biz_tag, fallback, step, max_step) VALUES ('strict', 'none', 1, 1)",
		"CREATE TABLE invoices (id INT PRIMARY KEY)")
	idalloc := func(t *testing.T, args ...string) string {
		t.Helper()
		output, err := exec.CommandContext(t.Context(), rig.Binary(t), append(args, "--dsn", db.DSN)...).CombinedOutput()
		require.True(t, err == nil || args[0] == "doctor", string(output))
		return string(output)
	}
	idalloc(t, "series", "create", "so", "--format", "SO-{n:6}")
	proxy, state := rig.NewProxy(t, mysql.Addr), t.TempDir()
	p := serve(t, proxy.DSN(db), "--state-dir", state)
	ask := func(t *testing.T, path string) error {
		_, err := p.get(t.Context(), path)
		return err
	}
	isGreen := func(shown page) bool { return shown.Green }

	t.Run("the fullest is named, though 250 others are in use", func(t *testing.T) {
		for i := range 250 {
			require.NoError(t, ask(t, fmt.Sprintf("/v1/sequences/tenant-%05d/next", i)))
		}
		b.open(t, p)
		shown := b.await(t, "it is named", func(shown page) bool { return strings.HasPrefix(shown.Fullest, "tenant-02999, ") })
		require.Regexp(t, `(79|80)\.0%`, shown.Fullest, "the server may have reserved a step")
		require.Zero(t, shown.row("tenant-02999").Name)
	})

	t.Run("an exact match comes first and is on screen", func(t *testing.T) {
		b.open(t, p)
		idalloc(t, "create", "tenant-0")
		for _, name := range []string{"tenant-0", "TENANT-00"} {
			b.filter(t, name)
			b.await(t, name+" is first", func(shown page) bool {
				return len(shown.Rows) == 200 && strings.EqualFold(shown.Rows[0].Name, name) && shown.Rows[0].OnScreen
			})
		}
	})

	t.Run("a locked row is named, whichever way it is drawn", func(t *testing.T) {
		ids, err := remote.Open(t.Context(), remote.Config{Servers: []string{p.url}, Token: token}, allocator.WithLogger(servertest.Quiet))
		require.NoError(t, err)
		defer ids.Close()
		require.NoError(t, ask(t, "/v1/sequences/ranged/range?count=7000"))
		require.NoError(t, ask(t, "/v1/series/so/batch?count=20"))
		admin := db.Admin.MustBegin()
		defer func() { _ = admin.Rollback() }()
		admin.MustExec("SELECT * FROM id_alloc WHERE biz_tag IN ('ranged', 'tiny', 'far') FOR UPDATE")
		_, err = ids.Sequence(t.Context(), "far") // this starts a reservation
		require.NoError(t, err)
		require.Error(t, ask(t, "/v1/sequences/ranged/range?count=10"))
		require.NoError(t, ask(t, "/tinyid/id/nextSegmentIdSimple?bizType=tiny"), "tinyid answers 200")
		b.open(t, p)
		shown := b.await(t, "all three fail", func(shown page) bool { return strings.Contains(shown.Banner, "3 sequences are failing") })
		for _, name := range []string{"ranged", "tiny", "far"} {
			require.Contains(t, shown.row(name).Problem, "commit or end it")
			require.Contains(t, shown.Banner, name+": ")
		}
		require.Equal(t, [3]string{"7,000", "1", "20"},
			[3]string{shown.row("ranged").Cells["Numbers served"], shown.row("ranged").Cells["Failed"], shown.row("so").Cells["Numbers served"]})
		require.NoError(t, admin.Rollback())
		b.await(t, "all is well, with no further request", isGreen)
	})

	t.Run("the remedy for a full column is doctor's, can be read, and works", func(t *testing.T) {
		idalloc(t, "create", "invoices", "--table", "invoices.id")
		db.Admin.MustExec("UPDATE id_alloc SET max_id = 2000000000 WHERE biz_tag = 'invoices'")
		b.open(t, p)
		shown := b.await(t, "it is nearly full", func(shown page) bool { return shown.row("invoices").Command != "" })
		row := shown.row("invoices")
		require.Contains(t, strings.Join(strings.Fields(idalloc(t, "doctor")), " "), row.Command)
		require.NotContains(t, row.Problem+shown.Banner, "`")
		require.Greater(t, row.ProblemWidth, 300)
		require.Zero(t, shown.OutOfSight)
		db.Admin.MustExec("ALTER TABLE invoices MODIFY id BIGINT")
		idalloc(t, strings.Fields(strings.Replace(row.Command, "TABLE.COLUMN", "invoices.id", 1))[1:]...)
		b.await(t, "the warning has gone", isGreen)
	})

	t.Run("an outage names the sequences that fail", func(t *testing.T) {
		b.open(t, p)
		proxy.Cut()
		defer proxy.Heal()
		waitUntil(t, "its buffer is empty", func() bool { return ask(t, "/v1/sequences/strict/next") != nil })
		require.NoError(t, ask(t, "/v1/sequences/tiny/next"))
		shown := b.await(t, "it is named", func(shown page) bool { return strings.Contains(shown.Banner, "1 sequence is failing") })
		require.Regexp(t, `(?s)The database is down.*strict: .*has no fallback`, shown.Banner)
		require.Equal(t, "1", shown.row("strict").Cells["Failed"])
		require.NotEqual(t, "0", shown.Failures)
		proxy.Heal()
		b.await(t, "it has ended with the outage", isGreen)
	})

	t.Run("a server that starts in an outage says what it does not know", func(t *testing.T) {
		p.kill(t)
		proxy.Cut()
		defer proxy.Heal()
		p := serve(t, proxy.DSN(db), "--state-dir", state)
		b.open(t, p)
		shown := b.await(t, "the database is down", func(shown page) bool { return strings.Contains(shown.Banner, "is down") })
		require.Equal(t, "not known", shown.Fullest)
		require.Contains(t, shown.List, "Which sequences exist is not known")
		require.NotContains(t, shown.List, "idalloc create")
		_, err := p.get(t.Context(), "/v1/sequences/tenant-00/next")
		require.NoError(t, err)
		b.await(t, "its range is not known", func(shown page) bool { return shown.row("tenant-00").Cells["Range used"] == "not known" })
		proxy.Heal()
		b.await(t, "it is known", func(shown page) bool {
			return shown.row("tenant-00").Cells["Range used"] == "0.0%" && !strings.Contains(shown.List, "exist is not known")
		})
	})

	t.Run("a full sequence does not hide the lease, and a new token asks for a sign-in", func(t *testing.T) {
		db := migrated(t, mysql, "INSERT INTO id_alloc (biz_tag, max_id, max_value) VALUES ('tickets', 51, 50)",
			"UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 40 * 86400")
		first := serve(t, db.DSN)
		b.open(t, first)
		shown := b.await(t, "it fails", func(shown page) bool { return strings.Contains(shown.Banner, "tickets: ") })
		require.Contains(t, shown.Banner, "The lease is not ready")

		address, err := url.Parse(first.url)
		require.NoError(t, err)
		first.kill(t)
		serveWithToken(t, db.DSN, "another", "--listen", address.Host)
		shown = b.await(t, "it asks for a sign-in", func(shown page) bool { return shown.SignedOut })
		require.Contains(t, shown.Text, "Sign in again")
		require.False(t, shown.Stale)
	})
}
