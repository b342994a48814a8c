package tokens_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/idalloc/idalloc/internal/server/tokens"
)

func TestPatterns(t *testing.T) {
	for pattern, c := range map[string]struct{ in, out []string }{
		"orders":     {[]string{"orders", "ORDERS", "_series:Orders:2026-03"}, []string{"orders2", "my/orders", ""}},
		"Checkout/*": {[]string{"checkout/a", "CHECKOUT/a/b", "_series:checkout/so:all"}, []string{"checkout", "checkout2/a", "_series:hr/checkout/a:all"}},
		"t_*_id*d":   {[]string{"t_1_idd", "t__id_end"}, []string{"t_1_id", "tx1_idd", "t_idd"}},
		"*all":       {[]string{"mall"}, []string{"_series:so:all", "_series:all"}},
		"*":          {[]string{"a/b", "_series:so:all", "_series:odd"}, nil},
	} {
		list, err := tokens.Parse(fmt.Sprintf("- {name: a, token: s, sequences: [%q]}", pattern))
		require.NoError(t, err)
		token := list.Find(tokens.DigestOf("s"))
		require.Equal(t, pattern == "*", token.CoversAll())
		for _, name := range c.in {
			require.True(t, token.Covers(name), "%s %s", pattern, name)
		}
		for _, name := range c.out {
			require.False(t, token.Covers(name), "%s %s", pattern, name)
		}
	}
}

func TestFileAsUsersSaveIt(t *testing.T) {
	const file = `# The teams
---
- &checkout
  name: checkout
  token_sha256: 9F86D081884C7D659A2FEAA0C55AD015A3BF4F1B2B0B822CD15D6C15B0F00A08  -
  sequences: [checkout/*]

- Name: ops
  token: 0123
  sequences: "*"
  max-range: 1e5
  rights: [Status, remote]
- <<: *checkout
  token_sha256: 2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae
  max_range: 5_000
`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(file)
	require.NoError(t, err)
	for _, text := range []string{file, "\uFEFF" + strings.ReplaceAll(file, "\n", "\r\n"), utf16} {
		path := filepath.Join(t.TempDir(), "tokens.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		loaded, err := tokens.Load(path)
		require.NoError(t, err)
		find := func(secret string) *tokens.Token { return loaded.Get().Find(tokens.DigestOf(secret)) }
		require.Nil(t, find(""))

		checkout, ops := find("test"), find("0123")
		require.NoError(t, checkout.CheckRight(tokens.Draw))
		require.ErrorContains(t, checkout.CheckRight(tokens.Status), `"checkout" lacks the right status`)
		require.Error(t, checkout.CheckRight(tokens.Remote))
		require.NoError(t, checkout.CheckCount(1_000_000))
		require.ErrorContains(t, checkout.CheckCount(1_000_001), "max_range")
		require.Error(t, ops.CheckRight(tokens.Draw))
		require.NoError(t, ops.CheckRight(tokens.Status))
		require.EqualValues(t, 100_000, ops.MaxRange)
		require.Equal(t, "checkout", find("foo").Name)
		require.EqualValues(t, 5000, find("foo").MaxRange)
	}
}

func TestWrongFilesAreRefusedWithoutShowingASecret(t *testing.T) {
	const good = "- name: a\n  token: hunter2\n  sequences: [a]\n"
	for text, advice := range map[string]string{
		"# nothing\n":                                          "empty",
		"hunter2":                                              "--token-file",
		"- hunter2":                                            "line 1: a token has the fields",
		"- {name: a, token:hunter2}":                           "unknown field",
		"- {name: a, token: *hunter2}":                         "not valid YAML",
		"- {name: a, token: [hunter2]}":                        "give one token",
		"- {name: a, token: hunter 2}":                         "one word",
		"- {name: a, token: }":                                 "is empty",
		"- {name: a, token: hunter2}":                          "no sequences",
		"- {name: a, sequences: [a]}":                          "either token or",
		"- {token: hunter2, sequences: a}":                     "no name",
		"- {token_sha256: hunter2}":                            "64 hex digits",
		"- sequences: a/*, b/*":                                "as a list",
		"- name: a\n  sequences: [*]":                          `line 2: this is not valid YAML`,
		good + good:                                            "line 4: an earlier entry",
		good + "---\n" + good:                                  "remove the ---",
		good + "  token: hunter3":                              "each field once",
		good + "  right: [status]":                             "line 4: unknown field",
		good + "  rights: [admin]":                             "unknown right",
		good + "  rights: []":                                  "one or more",
		good + "  max_range: 0":                                "from 1 to",
		good + "  max_range: 1,000":                            "without commas",
		good + `  max_range: "1000"`:                           "or quotes",
		fmt.Sprintf("- token_sha256: %x", tokens.DigestOf("")): "empty token",
	} {
		_, err := tokens.Parse(text)
		require.ErrorContains(t, err, advice, text)
		require.NotContains(t, err.Error(), "hunter")
	}
}
