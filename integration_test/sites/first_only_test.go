package sites_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestAFurtherSiteSaysWhereASequenceThatItLacksLives(t *testing.T) {
	t.Parallel()
	first, eu := twoSites(t, rig.Shared(t))
	first.ok("create", "users", "--max-value", "2147483647")
	for _, args := range [][]string{{"next", "users"}, {"next", "users", "--range"}, {"show", "users"}} {
		got := eu.run("", args...)
		require.NotZero(t, got.code, args)
		require.Contains(t, got.stderr, "lives on the first site only", args)
		require.NotContains(t, got.stderr, "idalloc create", args)
	}
	first.fails("idalloc create", "next", "missing")
}
