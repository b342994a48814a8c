package server_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server/servertest"
)

const inspectPage = `({
	title: document.title,
	text: document.body.innerText.slice(0, 1000),
	banner: document.querySelector("#state")?.innerText ?? "",
	green: document.querySelector("#state.ok") !== null,
	worker: document.querySelector("#worker")?.innerText ?? "",
	outages: document.querySelector("#outages")?.innerText ?? "",
	rows: [...document.querySelectorAll("#sequences tbody tr")].map(row => ({
		name: row.cells[0].firstChild.textContent,
		problem: row.querySelector(".problem")?.innerText ?? "",
		command: row.querySelector(".problem code")?.innerText ?? "",
		problemWidth: row.querySelector(".problem")?.offsetWidth ?? 0,
		onScreen: row.getBoundingClientRect().top >= 0 && row.getBoundingClientRect().bottom <= innerHeight,
		cells: Object.fromEntries([...row.cells].slice(1).map(cell => [cell.dataset.label, cell.innerText])),
	})),
	fullest: document.querySelector("#fullest")?.innerText ?? "",
	failures: document.querySelector("#failures")?.innerText ?? "",
	list: document.querySelector("#sequences")?.innerText.slice(0, 1000) ?? "",
	signedOut: document.querySelector("#signed-out")?.checkVisibility() ?? false,
	selected: getSelection().toString(),
	stale: document.querySelector("#stale")?.checkVisibility() ?? false,
	styled: getComputedStyle(document.querySelector("dl") ?? document.documentElement).display === "grid",
	outOfSight: [...document.querySelectorAll("html, body *")].filter(
		one => one.getBoundingClientRect().right > innerWidth || one.scrollWidth > innerWidth).length,
})`

type page struct {
	Title      string    `json:"title"`
	Text       string    `json:"text"`
	Banner     string    `json:"banner"`
	Green      bool      `json:"green"`
	Worker     string    `json:"worker"`
	Outages    string    `json:"outages"`
	Rows       []pageRow `json:"rows"`
	Fullest    string    `json:"fullest"`
	Failures   string    `json:"failures"`
	List       string    `json:"list"`
	SignedOut  bool      `json:"signedOut"`
	Selected   string    `json:"selected"`
	Stale      bool      `json:"stale"`
	Styled     bool      `json:"styled"`
	OutOfSight int       `json:"outOfSight"`
}

type pageRow struct {
	Name         string            `json:"name"`
	Problem      string            `json:"problem"`
	Command      string            `json:"command"`
	ProblemWidth int               `json:"problemWidth"`
	OnScreen     bool              `json:"onScreen"`
	Cells        map[string]string `json:"cells"`
}

// row returns the zero row for a sequence that is not listed.
func (p page) row(name string) pageRow {
	if i := slices.IndexFunc(p.Rows, func(row pageRow) bool { return row.Name == name }); i >= 0 {
		return p.Rows[i]
	}
	return pageRow{}
}

type tab struct{ context.Context }

func (b tab) await(t *testing.T, what string, holds func(page) bool) (shown page) {
	t.Helper()
	began := time.Now()
	for ; time.Since(began) < servertest.Patience; time.Sleep(100 * time.Millisecond) {
		var err error
		if shown, err = chromedp.Run(b, chromedp.Evaluate[page](inspectPage)); err == nil && holds(shown) {
			t.Logf("%s after %.1f s", what, time.Since(began).Seconds())
			return shown
		}
	}
	shown.Text, shown.Rows = "", shown.Rows[:min(len(shown.Rows), 5)]
	require.FailNow(t, "the page never showed that "+what, "%+v", shown)
	return shown
}

func (b tab) run(t *testing.T, script string) {
	t.Helper()
	_, err := chromedp.Run(b, chromedp.Evaluate[bool](script+", true"))
	require.NoError(t, err)
}

// cancelSignIn opens url and presses Cancel in the browser's dialog.
func (b tab) cancelSignIn(t *testing.T, url string) {
	t.Helper()
	ctx, cancel := context.WithCancel(b)
	var answering sync.WaitGroup
	defer answering.Wait()
	defer cancel()
	requests, dialogs := chromedp.Events(ctx, fetch.RequestPaused), chromedp.Events(ctx, fetch.AuthRequired)
	// If an answer fails, so does the navigation.
	answering.Go(func() {
		for request := range requests {
			_, _ = chromedp.Call(ctx, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: request.RequestID})
		}
	})
	answering.Go(func() {
		for dialog := range dialogs {
			_, _ = chromedp.Call(ctx, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{
				RequestID:             dialog.RequestID,
				AuthChallengeResponse: &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth},
			})
		}
	})
	_, err := chromedp.Call(b, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)})
	require.NoError(t, err)
	require.NoError(t, chromedp.Do(b, chromedp.Navigate(url)))
	_, err = chromedp.Call(b, fetch.Disable, cdp.Empty{})
	require.NoError(t, err)
}
