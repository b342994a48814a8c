package server_test

import (
	"context"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// The date is given, so that midnight cannot start the numbers again.
func TestTwoServersRepeatNoNumberOfASeries(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t))
	out, err := exec.CommandContext(t.Context(), rig.Binary(t), "series", "create", "so", "--format", "SO-{yyyy}-{n:6}", "--dsn", db.DSN).CombinedOutput()
	require.NoError(t, err, string(out))
	lastYear := time.Now().Year() - 1
	l := &load{t: t}
	for _, p := range []*process{serve(t, db.DSN), serve(t, db.DSN)} {
		l.add(2, func(ctx context.Context) (n int64, err error) {
			body, err := p.get(ctx, fmt.Sprintf("/v1/series/so/next?at=%d-06-01", lastYear))
			if err == nil {
				_, err = fmt.Sscanf(body, fmt.Sprintf(`{"number":"SO-%d-%%d"}`, lastYear), &n)
			}
			return n, err
		})
	}
	l.awaitMore(numbers)
	l.requireDistinct()
}
