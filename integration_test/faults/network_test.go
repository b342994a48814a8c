//go:build unix

package faults

import (
	"bytes"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// What marks each kind of statement and reply on the wire.
var (
	advanceStatement = []byte("UPDATE id_alloc SET high_water")
	swapStatement    = []byte("UPDATE id_alloc SET max_id")
	leaseStatement   = []byte("UPDATE id_worker SET `until`")
	commitStatement  = []byte("COMMIT")
	matchedReply     = []byte("Rows matched: 1 ")
)

// behindProxy returns a database on the shared server, a proxy to it and an empty fleet.
func behindProxy(t *testing.T) (*rig.Database, *rig.Proxy, *fleet) {
	t.Helper()
	server := rig.Shared(t)
	return newDatabase(t, server), rig.NewProxy(t, server.Addr), newFleet(t)
}

func TestSilence(t *testing.T) {
	t.Parallel()
	// Each starts its silence and returns what ends it, besides healing the proxy.
	for name, begin := range map[string]func(*testing.T, *rig.Proxy) (end func()){
		"at dial": func(t *testing.T, proxy *rig.Proxy) func() {
			proxy.Cut()
			return ignoreDials(t, proxy.Addr)
		},
		"at handshake": func(_ *testing.T, proxy *rig.Proxy) func() {
			proxy.Cut()
			proxy.FilterReplies(func([]byte) []byte { return nil })
			proxy.Reopen()
			return func() {}
		},
		"in mid-statement": func(_ *testing.T, proxy *rig.Proxy) func() {
			proxy.FilterRequests(func(data []byte) []byte {
				if bytes.Contains(data, []byte("id_alloc")) {
					return data[:len(data)/2]
				}
				return data
			})
			return func() {}
		},
		"in mid-reply": func(_ *testing.T, proxy *rig.Proxy) func() {
			proxy.FilterReplies(func(data []byte) []byte {
				if bytes.Contains(data, matchedReply) {
					return data[:7]
				}
				return data
			})
			return func() {}
		},
		"until all arrives at once": func(_ *testing.T, proxy *rig.Proxy) func() {
			proxy.Silence()
			return func() {}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, proxy, fleet := behindProxy(t)
			silenced := fleet.start(2, spec{DSN: proxy.DSN(db)})
			end := begin(t, proxy)
			silenced.awaitOutage()
			fleet.start(1, spec{DSN: db.DSN}) // the silent ones hold no lock
			end()
			proxy.Heal()
			fleet.live().awaitNumbers()
		})
	}
}

// ignoreDials listens on addr with a full backlog, so that the kernel drops each SYN.
func ignoreDials(t *testing.T, addr string) (stop func()) {
	t.Helper()
	syscall.ForkLock.RLock()
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(socket)
	syscall.ForkLock.RUnlock()
	require.NoError(t, err)
	stop = sync.OnceFunc(func() { _ = syscall.Close(socket) })
	t.Cleanup(stop)
	at := netip.MustParseAddrPort(addr)
	require.NoError(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	require.NoError(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())}))
	require.NoError(t, syscall.Listen(socket, 1))
	awaitTrue(t, "the backlog to fill", func() bool {
		conn, err := net.DialTimeout("tcp", addr, 200*time.Millisecond)
		if err == nil {
			t.Cleanup(func() { _ = conn.Close() })
		}
		return err != nil
	})
	return stop
}

func TestReplyToACommittedReservationLost(t *testing.T) {
	t.Parallel()
	db, proxy, fleet := behindProxy(t)
	workers := fleet.start(3, spec{DSN: proxy.DSN(db)})

	var lost atomic.Int64
	proxy.FilterReplies(func(data []byte) []byte {
		if !bytes.Contains(data, matchedReply) {
			return data
		}
		lost.Add(1)
		return nil
	})
	workers.awaitOutage()
	require.Positive(t, lost.Load())
	proxy.Heal()
	workers.awaitNumbers()
}

// The client sees a broken connection at once, and may well try the statement again.
func TestConnectionsBrokenAgainAndAgain(t *testing.T) {
	t.Parallel()
	db, proxy, fleet := behindProxy(t)
	workers := fleet.start(3, spec{DSN: proxy.DSN(db)})

	for range 10 {
		proxy.Cut()
		proxy.Reopen()
		workers.awaitNumbers("unbuffered")
	}
	workers.awaitNumbers()
}

// A hold keeps back requests that contain a marker, even after their client has hung up.
type hold struct {
	held     atomic.Int64
	released chan struct{}
	release  func()
}

func holdRequests(t *testing.T, proxy *rig.Proxy, markers ...[]byte) *hold {
	h := &hold{released: make(chan struct{})}
	h.release = sync.OnceFunc(func() { close(h.released) })
	t.Cleanup(h.release)
	proxy.FilterRequests(func(data []byte) []byte {
		for _, marker := range markers {
			if bytes.Contains(data, marker) {
				h.held.Add(1)
				<-h.released
			}
		}
		return data
	})
	return h
}

func (h *hold) await(t *testing.T) {
	t.Helper()
	awaitTrue(t, "a request to hold", func() bool { return h.held.Load() > 0 })
}

func TestReservationLandsLate(t *testing.T) {
	t.Parallel()
	db, proxy, fleet := behindProxy(t)
	workers := fleet.start(2, spec{DSN: proxy.DSN(db)})
	overtake := func() *hold {
		late := holdRequests(t, proxy, advanceStatement, swapStatement)
		workers.awaitOutage()
		proxy.Heal()
		workers.awaitNumbers()
		return late
	}

	overtake().release()
	workers.awaitNumbers()

	// With nobody drawing, the late writes can be seen to land.
	late := overtake()
	workers.close()
	before := nextOrder(t, db)
	late.release()
	awaitTrue(t, "the late write", func() bool { return nextOrder(t, db) > before })
	fleet.start(2, spec{DSN: db.DSN})
}

// A release that shortened the next holder's lease would give a third process the same time.
func TestReleaseOfALeaseLandsLate(t *testing.T) {
	t.Parallel()
	db, slow, fleet := behindProxy(t)
	keepWorkers(db, 1)
	user := newUser(db)
	user.Addr, user.TLSConfig = slow.Addr, "false" // the proxy must read the statements
	leaver := fleet.start(1, spec{DSN: user.FormatDSN()})
	late := holdRequests(t, slow, leaseStatement)
	leaver.close()
	late.await(t)

	proxy := rig.NewProxy(t, db.Config.Addr)
	fleet.start(1, spec{DSN: proxy.DSN(db)})
	until := query[int64](t, db, "SELECT `until` FROM id_worker")
	require.NotEmpty(t, connections(t, db.Admin, user.User))
	late.release()
	awaitTrue(t, "the late release to run", func() bool { return len(connections(t, db.Admin, user.User)) == 0 })
	require.GreaterOrEqual(t, query[int64](t, db, "SELECT `until` FROM id_worker"), until)

	fleet.start(1, spec{DSN: proxy.DSN(db)})
	proxy.Cut()
	fleet.live().awaitOutage()
	proxy.Heal()
	fleet.live().awaitNumbers()
}

// The fence is the one transaction, and holds a lock on every row while its client is silent.
func TestSilenceInsideTheFence(t *testing.T) {
	t.Parallel()
	db, proxy, fleet := behindProxy(t)
	othersRoute := rig.NewProxy(t, db.Config.Addr)
	fleet.start(1, spec{DSN: proxy.DSN(db)})
	others := fleet.start(2, spec{DSN: othersRoute.DSN(db)})
	othersRoute.Cut()
	others.awaitOutage()

	commit := holdRequests(t, proxy, commitStatement)
	db.Admin.MustExec("UPDATE id_server SET server = 'another server'")
	commit.await(t)
	proxy.Silence()
	othersRoute.Heal()
	others.awaitNumbers()
	commit.release()
	proxy.Heal()
	fleet.live().awaitNumbers()
	require.EqualValues(t, 1, fences(t, db))
}

func TestReplyToTheFenceLost(t *testing.T) {
	t.Parallel()
	db, proxy, fleet := behindProxy(t)
	workers := fleet.start(3, spec{DSN: proxy.DSN(db)})

	proxy.FilterRequests(func(data []byte) []byte {
		if bytes.Contains(data, commitStatement) {
			proxy.FilterReplies(func([]byte) []byte { return nil })
		}
		return data
	})
	db.Admin.MustExec("UPDATE id_server SET server = 'another server'")
	awaitTrue(t, "the fence", func() bool { return fences(t, db) > 0 })
	workers.awaitOutage()
	proxy.Heal()
	workers.awaitNumbers()
	require.EqualValues(t, 1, fences(t, db))
}
