package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig/browser"
)

func TestBrowserRunsScripts(t *testing.T) {
	ctx := browser.New(t)
	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate("data:text/html,<script>document.title=6*7</script>")))
	title, err := chromedp.Run(ctx, chromedp.Title())
	require.NoError(t, err)
	require.Equal(t, "42", title)
}
