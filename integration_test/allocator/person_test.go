package allocator_test

import (
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

type writerFunc func(line string)

func (f writerFunc) Write(line []byte) (int, error) {
	f(string(line))
	return len(line), nil
}

func openLoggingTo(t *testing.T, dsn string, write writerFunc) *allocator.Allocator {
	ids, err := allocator.Open(t.Context(), dsn, allocator.WithLogger(slog.New(slog.NewTextHandler(write, nil))))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, ids.Close()) })
	return ids
}

func awaitNumber(t *testing.T, sequence *allocator.Sequence) {
	require.Eventually(t, func() bool {
		id, err := sequence.Next(t.Context())
		return err == nil && !isFallback(id)
	}, time.Minute, 10*time.Millisecond)
}

func TestALockedAccountOrAnExpiredPasswordNeedsAPerson(t *testing.T) {
	onBothServers(t, func(t *testing.T, server *rig.Server) {
		for fault, remedy := range map[string]string{"ACCOUNT LOCK": "ACCOUNT UNLOCK", "PASSWORD EXPIRE": "set a new password"} {
			t.Run(fault, func(t *testing.T) {
				db := migrated(t, server, unbufferedRows("s", 1))
				user := newUser(db, "")
				var told atomic.Bool
				ids := openLoggingTo(t, user.FormatDSN(), func(line string) {
					if strings.Contains(line, "until someone acts") && strings.Contains(line, remedy) {
						told.Store(true)
					}
				})
				sequence := openSequence(t, ids, "s1")

				db.Admin.MustExec("ALTER USER ? "+fault, user.User)
				_, err := allocator.Open(t.Context(), user.FormatDSN(), quiet, allocator.WithDeferredConnect())
				require.ErrorContains(t, err, remedy)
				require.NotErrorIs(t, err, allocator.ErrUnavailable)
				// The open connection still works, and those that cannot be added are not missed.
				require.NoError(t, drawNumbers(t.Context(), []*allocator.Sequence{sequence}, 5))

				var connections []int64
				require.NoError(t, db.Admin.Select(&connections, "SELECT id FROM information_schema.processlist WHERE user = ?", user.User))
				for _, id := range connections {
					_, _ = db.Admin.Exec(fmt.Sprint("KILL ", id)) // it may have closed meanwhile
				}
				require.Eventually(t, func() bool {
					id, err := sequence.Next(t.Context())
					return err == nil && isFallback(id) && told.Load()
				}, time.Minute, 10*time.Millisecond)

				db.Admin.MustExec("ALTER USER ? IDENTIFIED BY ? ACCOUNT UNLOCK", user.User, user.Passwd)
				awaitNumber(t, sequence)
			})
		}
	})
}

func TestALogHandlerThatCallsStatsOrBlocksHoldsUpNoID(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	db, proxy := migrated(t, server, unbufferedRows("s", 1)), rig.NewProxy(t, server.Addr)
	var opened atomic.Pointer[allocator.Allocator]
	ids := openLoggingTo(t, proxy.DSN(db), func(line string) {
		if strings.Contains(line, "database unavailable") {
			opened.Load().Stats()
			<-t.Context().Done()
		}
	})
	opened.Store(ids)
	sequence := openSequence(t, ids, "s1")
	for range 2 {
		proxy.Cut()
		require.True(t, isFallback(next(t, sequence)))
		proxy.Heal()
		awaitNumber(t, sequence)
	}
}
