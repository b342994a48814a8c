package server_test

import (
	"context"
	"fmt"
	"math"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/integration_test/rig/browser"
	"github.com/idalloc/idalloc/internal/sequence"
)

// tenants returns the statement that adds n sequences of 100,000 numbers each, n being 50,000 at most.
func tenants(n int) string {
	return fmt.Sprintf("INSERT INTO id_alloc (biz_tag, max_value) SELECT CONCAT('tenant-', LPAD(a.worker * 1000 + b.worker - 1001, 5, '0')), 100000 "+
		"FROM id_worker a, id_worker b WHERE a.worker <= 50 AND b.worker <= 1000 AND a.worker * 1000 + b.worker - 1001 < %d", n)
}

// drawSteadily keeps to its rate by the clock, catching up after any delay.
func drawSteadily(t *testing.T, p *process, name string, perSecond float64) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for began, drawn := time.Now(), 0; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			if due := int(time.Since(began).Seconds()*perSecond) - drawn; due > 0 {
				_, err := p.get(ctx, fmt.Sprintf("/v1/sequences/%s/batch?count=%d", name, due))
				assert.True(t, err == nil || ctx.Err() != nil, err)
				drawn += due
			}
		}
	})
	t.Cleanup(drawing.Wait)
	return cancel
}

// The steps share a browser, a server and a page that is never reloaded, and build on each other.
func TestStatusPage(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="document.body.remove()">`
	b, mysql := tab{browser.New(t)}, rig.Shared(t)
	db := migrated(t, mysql, tenants(3000),
		"INSERT INTO id_alloc (biz_tag) VALUES ('orders'), ('"+markup+"'), (REPEAT('a', 128))",
		"INSERT INTO id_alloc (biz_tag, cover) VALUES ('a-unused', 0)",
		"INSERT INTO id_alloc (biz_tag, step, max_step) VALUES ('locked', 10, 10), ('steady', 500, 500)",
		"INSERT INTO id_alloc (biz_tag, max_value) VALUES ('tickets', 50)")
	proxy := rig.NewProxy(t, mysql.Addr)
	p := serve(t, proxy.DSN(db))
	draw := func(t *testing.T, name string, count int) {
		t.Helper()
		_, err := p.get(t.Context(), fmt.Sprintf("/v1/sequences/%s/batch?count=%d", name, count))
		require.NoError(t, err)
	}
	step := func(name string, test func(*testing.T)) {
		if !t.Run(name, test) {
			t.FailNow()
		}
	}
	require.NoError(t, chromedp.Do(b, chromedp.EmulateViewport(390, 844)))

	step("a cancelled sign-in says what to type", func(t *testing.T) {
		b.cancelSignIn(t, p.url)
		shown := b.await(t, "it asks for the token", func(shown page) bool { return shown.Title == "idalloc: sign in" })
		require.Regexp(t, `User name\s+Anything.*\s+Password\s+The token`, shown.Text)
		require.True(t, shown.Styled)
		require.Zero(t, shown.OutOfSight)
	})

	step("all is well", func(t *testing.T) {
		draw(t, "orders", 42)
		require.NoError(t, chromedp.Do(b, chromedp.Navigate(strings.Replace(p.url, "://", "://anyone:"+token+"@", 1))))
		shown := b.await(t, "the sequences are listed", func(shown page) bool { return len(shown.Rows) == 200 })
		require.True(t, shown.Styled && shown.Green)
		require.Equal(t, "The database is up.", shown.Banner)
		orders := shown.Rows[0]
		require.Equal(t, [3]string{"orders", "42", "958"}, [3]string{orders.Name, orders.Cells["Numbers served"], orders.Cells["Buffered"]})
		require.Equal(t, markup, shown.Rows[1].Name)
		require.Equal(t, p.awaitLog(t, `lease taken" worker=(\d+)`)[1], shown.Worker)
	})

	// These two wait for the page together.
	stopDrawing := drawSteadily(t, p, "steady", 20)
	step("what another process draws shows, and the fullest come first", func(t *testing.T) {
		for name, count := range map[string]string{"tenant-02998": "95000", "tenant-02999": "99000"} {
			err := exec.CommandContext(t.Context(), rig.Binary(t), "next", name, "-n", count, "--dsn", db.DSN).Run()
			require.NoError(t, err)
		}
		shown := b.await(t, "both are nearly full", func(shown page) bool { return strings.Contains(shown.Banner, "2 sequences are nearly full") })
		require.Equal(t, [4]string{"tenant-02999", "99.0%", "tenant-02998", "95.0%"},
			[4]string{shown.Rows[0].Name, shown.Rows[0].Cells["Range used"], shown.Rows[1].Name, shown.Rows[1].Cells["Range used"]})
		require.False(t, shown.Green)
	})

	step("the rate and how long the buffer lasts are right", func(t *testing.T) {
		defer stopDrawing()
		b.await(t, "both are within a quarter", func(shown page) bool {
			var rate, lasts, buffered float64
			cells := shown.row("steady").Cells
			_, err := fmt.Sscanf(cells["Per second"]+" "+cells["Buffered"]+" "+cells["Lasts"], "%f %f %f s", &rate, &buffered, &lasts)
			return err == nil && math.Abs(rate/20-1) <= 0.25 && math.Abs(lasts/(buffered/20)-1) <= 0.25
		})
		b.await(t, "one batch gives no rate", func(shown page) bool { return shown.row("orders").Cells["Per second"] == "not known yet" })
	})

	step("a locked row and an exhausted sequence say what to do", func(t *testing.T) {
		draw(t, "tickets", 50)
		draw(t, "locked", 1)
		admin := db.Admin.MustBegin()
		defer func() { _ = admin.Rollback() }()
		admin.MustExec("SELECT * FROM id_alloc WHERE biz_tag = 'locked' FOR UPDATE")
		draw(t, "locked", 30)
		shown := b.await(t, "both fail", func(shown page) bool { return strings.Contains(shown.Banner, "2 sequences are failing") })
		require.False(t, shown.Green)
		require.ElementsMatch(t, []string{"tickets", "locked"}, []string{shown.Rows[0].Name, shown.Rows[1].Name})
		for name, remedy := range map[string]string{"tickets": "idalloc alter tickets --max-value none", "locked": "commit or end it"} {
			require.Contains(t, shown.row(name).Problem, remedy)
			require.Contains(t, shown.Banner, name+": "+shown.row(name).Problem)
		}
		require.Zero(t, shown.OutOfSight)

		require.NoError(t, admin.Rollback())
		db.Admin.MustExec("UPDATE id_alloc SET max_value = 1000000 WHERE biz_tag IN ('tickets', 'tenant-02998', 'tenant-02999')")
		b.await(t, "all is mended", func(shown page) bool { return shown.Green })
	})

	step("an outage under a quiet server shows, though text is selected", func(t *testing.T) {
		b.run(t, `getSelection().selectAllChildren(document.querySelector("#worker"))`)
		proxy.Cut()
		shown := b.await(t, "the database is down", func(shown page) bool { return strings.Contains(shown.Banner, "then fallback IDs") })
		require.False(t, shown.Green)
		require.Equal(t, shown.Worker, shown.Selected)
		metrics, err := p.get(t.Context(), "/metrics")
		require.NoError(t, err)
		require.Contains(t, metrics, "idalloc_database_up 0\n")
	})

	step("fallback IDs show, and all fits 390 px", func(t *testing.T) {
		id, err := p.draw(t.Context(), "/api/segment/get/a-unused")
		require.NoError(t, err)
		require.Greater(t, id, int64(sequence.FallbackFloor))
		shown := b.await(t, "the ID is listed", func(shown page) bool { return strings.Contains(shown.Outages, strconv.FormatInt(id, 10)) })
		require.Contains(t, shown.Outages, "ongoing")
		require.Zero(t, shown.OutOfSight)

		b.run(t, `getSelection().selectAllChildren(document.body)`)
		proxy.Heal()
		b.await(t, "the outage has ended", func(shown page) bool { return shown.Green && !strings.Contains(shown.Outages, "ongoing") })
	})

	step("the filter applies, and a dead server shows", func(t *testing.T) {
		b.run(t, `document.querySelector("input").value = "ORD", document.querySelector("button").click()`)
		shown := b.await(t, "one row is left", func(shown page) bool { return len(shown.Rows) == 1 })
		require.Equal(t, "orders", shown.Rows[0].Name)
		require.False(t, shown.Stale)
		p.kill(t)
		b.await(t, "it is old", func(shown page) bool { return shown.Stale })
	})
}
