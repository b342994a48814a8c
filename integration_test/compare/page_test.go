package compare_test

import (
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig/browser"
)

const inspectPage = `({
	figures: [...document.querySelectorAll("figure")].map(figure => {
		const svg = figure.querySelector("svg"), box = svg.getBoundingClientRect();
		const outside = ({left, right, top, bottom}) => left < box.left - 1 || right > box.right + 1 || top < box.top - 1 || bottom > box.bottom + 1;
		return {
			width: box.width, height: box.height, shapes: svg.querySelectorAll("path").length,
			caption: figure.querySelector("figcaption").innerText,
			clipped: [...svg.querySelectorAll("text")].filter(text => outside(text.getBoundingClientRect())).map(text => text.textContent),
		};
	}),
	tables: document.querySelectorAll("table").length,
	fetches: document.querySelectorAll("script, link, [src], [href]:not([href^='#'])").length,
	brokenLinks: [...document.querySelectorAll("a")].filter(a => !document.querySelector(a.hash)).length,
	overflow: document.documentElement.scrollWidth - innerWidth,
	scrolledTables: [...document.querySelectorAll(".scroll")].filter(box => box.scrollWidth > box.clientWidth).length,
	text: document.body.textContent,
})`

type page struct {
	Figures []struct {
		Width   float64  `json:"width"`
		Height  float64  `json:"height"`
		Shapes  int      `json:"shapes"`
		Caption string   `json:"caption"`
		Clipped []string `json:"clipped"`
	} `json:"figures"`
	Tables         int    `json:"tables"`
	Fetches        int    `json:"fetches"`
	BrokenLinks    int    `json:"brokenLinks"`
	Overflow       int    `json:"overflow"`
	ScrolledTables int    `json:"scrolledTables"`
	Text           string `json:"text"`
}

// checkPage opens the report of a full run on MySQL in a window and on a phone.
func checkPage(t *testing.T, path string) {
	ctx := browser.New(t)
	for _, width := range []int64{1200, 400} {
		require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate((&url.URL{Scheme: "file", Path: path}).String())))
		p, err := chromedp.Run(ctx, chromedp.Evaluate[page](inspectPage))
		require.NoError(t, err)
		assert.GreaterOrEqual(t, len(p.Figures), 8) // the latency chart needs a machine that keeps up
		for _, figure := range p.Figures {
			assert.Greater(t, figure.Width, 300.0)
			assert.Greater(t, figure.Height, 100.0)
			assert.Greater(t, figure.Shapes, 10)
			assert.Regexp(t, `\d.*\.$`, figure.Caption)
			assert.Empty(t, figure.Clipped, figure.Caption)
		}
		assert.Equal(t, 7, p.Tables)
		assert.Zero(t, p.Fetches)
		assert.Zero(t, p.BrokenLinks)
		assert.LessOrEqual(t, p.Overflow, 0)
		if width > 1000 {
			assert.Zero(t, p.ScrolledTables)
		}
		assert.Contains(t, p.Text, "UPDATE id_alloc SET step")
		assert.NotRegexp(t, `NaN|[+-]Inf|%!`, p.Text)
	}
}
