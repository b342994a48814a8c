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
		const shown = [...figure.querySelectorAll("svg")].filter(svg => svg.getClientRects().length);
		const svg = shown[0], box = svg.getBoundingClientRect(), texts = [...svg.querySelectorAll("text")].filter(text => text.textContent);
		const outside = ({left, right, top, bottom}) => left < box.left - 1 || right > box.right + 1 || top < box.top - 1 || bottom > box.bottom + 1;
		const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
		const boxes = texts.map(text => text.getBoundingClientRect());
		return {
			shown: shown.length, width: box.width, height: box.height, shapes: svg.querySelectorAll("path").length,
			caption: figure.querySelector("figcaption").innerText,
			smallestText: Math.min(...texts.map(text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a)),
			unreadable: texts.filter((_, i) => outside(boxes[i]) || boxes.some((other, j) => i != j && overlap(boxes[i], other))).map(text => text.textContent),
		};
	}),
	opening: document.querySelector("section").innerText,
	picks: document.querySelectorAll(".pick").length,
	reasons: document.querySelectorAll(".pick li").length,
	linkedReasons: [...document.querySelectorAll(".pick li a")].filter(a => document.querySelector("figure" + a.hash)).length,
	notInChart: [...document.querySelectorAll("#advice a")].flatMap(a => {
		const numbers = text => text.match(/\d+(,\d{3})*(\.\d+)?/g) ?? [];
		const drawn = [...document.querySelectorAll(a.hash + " text")].filter(text => text.getClientRects().length).flatMap(text => numbers(text.textContent));
		return numbers(a.previousSibling.textContent).filter(n => !drawn.includes(n)).map(n => n + " in " + a.parentNode.textContent);
	}),
	tables: document.querySelectorAll("table").length,
	unnamedCells: [...document.querySelectorAll("td:not(:first-child)")].filter(cell => cell.innerText &&
		!cell.closest("table").tHead.offsetHeight && !/\w{3}/.test(getComputedStyle(cell, "::before").content.replace("none", ""))).length,
	fetches: document.querySelectorAll("script, link, [src], [href]:not([href^='#'])").length,
	brokenLinks: [...document.querySelectorAll("a")].filter(a => !document.querySelector(a.hash)).length,
	overflow: document.documentElement.scrollWidth - innerWidth,
	scrolledTables: [...document.querySelectorAll(".scroll")].filter(box => box.scrollWidth > box.clientWidth).length,
	text: document.body.textContent,
})`

type page struct {
	Figures []struct {
		Shown        int      `json:"shown"`
		Width        float64  `json:"width"`
		Height       float64  `json:"height"`
		Shapes       int      `json:"shapes"`
		Caption      string   `json:"caption"`
		SmallestText float64  `json:"smallestText"`
		Unreadable   []string `json:"unreadable"`
	} `json:"figures"`
	Opening        string   `json:"opening"`
	Picks          int      `json:"picks"`
	Reasons        int      `json:"reasons"`
	LinkedReasons  int      `json:"linkedReasons"`
	NotInChart     []string `json:"notInChart"`
	Tables         int      `json:"tables"`
	UnnamedCells   int      `json:"unnamedCells"`
	Fetches        int      `json:"fetches"`
	BrokenLinks    int      `json:"brokenLinks"`
	Overflow       int      `json:"overflow"`
	ScrolledTables int      `json:"scrolledTables"`
	Text           string   `json:"text"`
}

// checkPage opens the report of a full run on MySQL in a window and on a phone.
func checkPage(t *testing.T, path string) {
	ctx := browser.New(t)
	for _, width := range []int64{1200, 390} {
		require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate((&url.URL{Scheme: "file", Path: path}).String())))
		p, err := chromedp.Run(ctx, chromedp.Evaluate[page](inspectPage))
		require.NoError(t, err)

		assert.Regexp(t, `(?s)^Advice.*AUTO_INCREMENT.*Segments.*UPDATE id_alloc SET cover`, p.Opening)
		assert.Greater(t, p.Reasons, p.Picks)
		assert.Equal(t, p.Reasons, p.LinkedReasons)
		assert.Empty(t, p.NotInChart)

		assert.GreaterOrEqual(t, len(p.Figures), 16) // the latency chart needs a machine that keeps up
		for _, figure := range p.Figures {
			assert.Equal(t, 1, figure.Shown)
			assert.Greater(t, figure.Width, 300.0)
			assert.Greater(t, figure.Height, 100.0)
			assert.Greater(t, figure.Shapes, 5)
			assert.Regexp(t, `\d.*\.$`, figure.Caption)
			assert.GreaterOrEqual(t, figure.SmallestText, 12.0, "at %d px: %s", width, figure.Caption)
			assert.Empty(t, figure.Unreadable, "at %d px: %s", width, figure.Caption)
		}
		assert.Equal(t, 9, p.Tables)
		assert.Zero(t, p.ScrolledTables, width)
		assert.Zero(t, p.UnnamedCells, width)
		assert.Zero(t, p.Fetches)
		assert.Zero(t, p.BrokenLinks)
		assert.LessOrEqual(t, p.Overflow, 0)
		assert.NotRegexp(t, `NaN|[+-]Inf|%!`, p.Text)
	}
}
