package server_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/integration_test/rig/browser"
	"github.com/idalloc/idalloc/internal/sequence"
)

const inspectPage = `({
	state: document.querySelector("#state")?.innerText ?? "",
	worker: document.querySelector("#worker")?.innerText ?? "",
	outages: document.querySelector("#outages")?.innerText ?? "",
	rows: [...document.querySelectorAll("#sequences tbody tr")].map(row => [...row.cells].map(cell => cell.innerText)),
	stale: document.querySelector("#stale")?.checkVisibility() ?? false,
	styled: getComputedStyle(document.querySelector(".cards") ?? document.documentElement).display === "grid",
	overflow: document.documentElement.scrollWidth - innerWidth,
})`

type page struct {
	State    string     `json:"state"`
	Worker   string     `json:"worker"`
	Outages  string     `json:"outages"`
	Rows     [][]string `json:"rows"`
	Stale    bool       `json:"stale"`
	Styled   bool       `json:"styled"`
	Overflow int        `json:"overflow"`
}

func TestStatusPageFollowsAnOutage(t *testing.T) {
	const markup = `<img src=x onerror="document.body.remove()">`
	ctx, mysql := browser.New(t), rig.Shared(t)
	db := migrated(t, mysql, "INSERT INTO id_alloc (biz_tag) VALUES ('orders'), ('unused'), ('订单'), ('"+markup+"')")
	proxy := rig.NewProxy(t, mysql.Addr)
	p := serve(t, proxy.DSN(db))
	await := func(what string, holds func(page) bool) (shown page) {
		t.Helper()
		waitUntil(t, what, func() bool {
			var err error
			shown, err = chromedp.Run(ctx, chromedp.Evaluate[page](inspectPage))
			return err == nil && holds(shown)
		})
		return shown
	}
	_, err := p.get(t.Context(), "/v1/sequences/orders/batch?count=42")
	require.NoError(t, err)

	signedIn := strings.Replace(p.url, "://", "://anyone:"+token+"@", 1)
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(400, 800), chromedp.Navigate(signedIn)))
	shown := await("the sequences are listed", func(shown page) bool { return len(shown.Rows) == 4 })
	require.True(t, shown.Styled)
	require.Equal(t, "The database is up.", shown.State)
	require.Equal(t, [3]string{"orders", "42", "958"}, [3]string{shown.Rows[0][0], shown.Rows[0][1], shown.Rows[0][4]})
	require.Equal(t, markup, shown.Rows[1][0])
	require.Equal(t, p.awaitLog(t, `lease taken" worker=(\d+)`)[1], shown.Worker)

	proxy.Cut()
	id, err := p.draw(t.Context(), "/api/segment/get/unused")
	require.NoError(t, err)
	require.Greater(t, id, int64(sequence.FallbackFloor))
	shown = await("the outage shows", func(shown page) bool { return strings.Contains(shown.Outages, strconv.FormatInt(id, 10)) })
	require.Contains(t, shown.State, "then fallback IDs")
	require.Contains(t, shown.Outages, "ongoing")
	require.LessOrEqual(t, shown.Overflow, 0)

	proxy.Heal()
	await("the outage has ended", func(shown page) bool { return !strings.Contains(shown.Outages, "ongoing") })

	_, err = chromedp.Run(ctx, chromedp.Evaluate[bool](`document.querySelector("input").value = "ORD", document.querySelector("button").click(), true`))
	require.NoError(t, err)
	shown = await("the filter applies", func(shown page) bool { return len(shown.Rows) == 1 })
	require.Equal(t, "orders", shown.Rows[0][0])
	require.False(t, shown.Stale)

	p.kill(t)
	await("the page says that it is old", func(shown page) bool { return shown.Stale })
}
