package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare/outage"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

func TestTheBarSharesItsWidthAmongOutcomes(t *testing.T) {
	assert.Equal(t, "██████████░░░░░xxxxx", bar(outage.Counts{Numbers: 2, Snowflakes: 1, FailedCalls: 1}))
	assert.Empty(t, bar(outage.Counts{}))
}

func TestOneDuplicateFailsADrill(t *testing.T) {
	for duplicates, verdict := range []string{"PASS: ", "FAIL: "} {
		var out strings.Builder
		result := outage.Result{Duplicates: int64(duplicates), RecoverySeconds: new(1.0)}
		require.NoError(t, NewDrill(&out, scratch.Server{}, result.Plan).Verdict(result))
		assert.Contains(t, out.String(), verdict)
	}
}
