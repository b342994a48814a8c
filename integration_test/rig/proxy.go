package rig

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/go-sql-driver/mysql"
	"github.com/rs/zerolog"
)

// Proxy is a toxiproxy in this process, whose faults apply to open and new connections alike.
type Proxy struct {
	// Addr is the host:port to connect to.
	Addr string

	t     testing.TB
	proxy *toxiproxy.Proxy

	mu     sync.Mutex
	faults faults
	healed chan struct{}
}

type faults struct {
	silent            bool
	latency           time.Duration
	requests, replies Filter
}

// A Filter sees each piece of data that is read from a connection and returns what to pass on.
// It may block, which holds up that direction of that connection alone.
type Filter func(data []byte) []byte

// NewProxy starts a healthy proxy to the server at addr.
func NewProxy(t testing.TB, addr string) *Proxy {
	t.Helper()
	port, err := ReservePort()
	must(t, err)
	api := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := &Proxy{Addr: port.Addr(), t: t, proxy: toxiproxy.NewProxy(api, "mysql", port.Addr(), addr), healed: make(chan struct{})}
	for _, stream := range []string{"upstream", "downstream"} {
		added, err := p.proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": "gate", "stream": %q}`, stream)))
		must(t, err)
		*added.Toxic.(*gate) = gate{proxy: p, replies: stream == "downstream"}
	}
	p.listen(p.proxy.Start)
	t.Cleanup(func() {
		p.proxy.Stop()
		p.clearFaults()
		must(t, port.Release())
	})
	return p
}

// Config returns the database's configuration, by way of the proxy. TLS is off, so that a [Filter] can read the statements.
func (p *Proxy) Config(db *Database) *mysql.Config {
	config := db.Config.Clone()
	config.Addr, config.TLSConfig = p.Addr, "false"
	return config
}

// DSN returns the database's DSN, by way of the proxy.
func (p *Proxy) DSN(db *Database) string { return p.Config(db).FormatDSN() }

// Latency adds d to every round trip.
func (p *Proxy) Latency(d time.Duration) { p.change(func(f *faults) { f.latency = d }) }

// Silence passes nothing on and closes nothing. As after a real partition, what was sent arrives at Heal.
func (p *Proxy) Silence() { p.change(func(f *faults) { f.silent = true }) }

// FilterRequests sends what clients write through filter.
func (p *Proxy) FilterRequests(filter Filter) { p.change(func(f *faults) { f.requests = filter }) }

// FilterReplies sends what the server writes through filter.
func (p *Proxy) FilterReplies(filter Filter) { p.change(func(f *faults) { f.replies = filter }) }

// Cut closes every connection and refuses new ones.
func (p *Proxy) Cut() { p.proxy.Stop() }

// Redirect closes every connection and sends new ones to addr, as a failover does.
func (p *Proxy) Redirect(addr string) {
	p.t.Helper()
	p.listen(func() error { return p.proxy.Update(&toxiproxy.Proxy{Listen: p.Addr, Upstream: addr, Enabled: true}) })
}

// listen repeats start while the port is taken. A child that another test has forked holds a copy
// of the closed listener until it runs its program.
func (p *Proxy) listen(start func() error) {
	p.t.Helper()
	err := start()
	for deadline := time.Now().Add(startTimeout); errors.Is(err, syscall.EADDRINUSE) && time.Now().Before(deadline); err = start() {
		time.Sleep(10 * time.Millisecond)
	}
	must(p.t, err)
}

// Reopen undoes Cut alone.
func (p *Proxy) Reopen() {
	p.t.Helper()
	p.Redirect(p.proxy.Upstream) // with the address unchanged, this closes nothing
}

// Heal ends every fault.
func (p *Proxy) Heal() {
	p.t.Helper()
	p.clearFaults()
	p.Reopen()
}

func (p *Proxy) change(edit func(*faults)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit(&p.faults)
}

func (p *Proxy) clearFaults() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.healed)
	p.faults, p.healed = faults{}, make(chan struct{})
}

// awaitVoice waits out a silence and returns the faults that then apply.
func (p *Proxy) awaitVoice() faults {
	for {
		p.mu.Lock()
		faults, healed := p.faults, p.healed
		p.mu.Unlock()
		if !faults.silent {
			return faults
		}
		<-healed
	}
}

// gate is the toxic behind every fault. toxiproxy's own cannot hold data back or look at it.
// It is added before the first connection and never removed, so it is never interrupted.
type gate struct {
	proxy   *Proxy
	replies bool
}

func init() { toxics.Register("gate", new(gate)) }

func (g *gate) GetBufferSize() int { return 1024 }

func (g *gate) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	for chunk := range stub.Input {
		faults := g.proxy.awaitVoice()
		filter := faults.requests
		if g.replies {
			filter = faults.replies
			time.Sleep(time.Until(chunk.Timestamp.Add(faults.latency)))
		}
		if filter != nil {
			chunk.Data = filter(chunk.Data)
		}
		if len(chunk.Data) > 0 {
			stub.Output <- chunk
		}
	}
	g.proxy.awaitVoice()
}
