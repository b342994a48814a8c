//go:build unix

package faults

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/allocator"
)

const envWorker = "IDALLOC_TEST_WORKER"

// rest is a worker's usual pause.
const rest = 200 * time.Millisecond

// Orders that a worker takes on its input, one a line. It closes its allocator when the input ends.
const (
	orderFillDisk       = "fill the disk"
	orderDropPrivileges = "drop privileges"
)

// Points in a worker's start at which a test has it killed.
const (
	whileConnecting = "while connecting" // it has its slot, and has resumed its lease
	onceOpen        = "once open"
	whileSaving     = "while saving" // see killWhileSaving
)

// A spec tells a worker process how to open its allocator.
type spec struct {
	DSN      string
	StateDir string
	Deferred bool
	// Patient has the worker try until it has its sequences and a lease, before it draws.
	// A loaded machine can make a sound server miss the timeout.
	Patient bool
	// DiesAt is the point at which the worker kills itself, if any.
	DiesAt string
	// CAFile holds the only authority to trust.
	CAFile string
	// PasswordFile and AddrFile are read at each connection, as a secret store and DNS would be.
	PasswordFile, AddrFile string
}

// A report is what a worker tells the checker: a burst of calls, an order obeyed or a new lease.
type report struct {
	Sequence    string
	Began       int64 // Unix nanoseconds
	IDs         []int64
	Error       string
	Unavailable bool
	Obeyed      string
	Lease       lease
}

// A lease is a worker's time from From to just before Until, in Unix seconds.
type lease struct{ Worker, From, Until int64 }

type worker struct {
	mu     sync.Mutex
	output *gob.Encoder
}

func runWorker(encodedSpec string) error {
	var spec spec
	if err := json.Unmarshal([]byte(encodedSpec), &spec); err != nil {
		return err
	}
	w := &worker{output: gob.NewEncoder(os.Stdout)}
	running, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		w.obey()
	}()
	ids, err := spec.open(running)
	for spec.Patient && errors.Is(err, allocator.ErrUnavailable) && running.Err() == nil {
		fmt.Fprintln(os.Stderr, "opening again:", err)
		time.Sleep(rest)
		ids, err = spec.open(running)
	}
	if err != nil {
		return err
	}
	spec.reach(onceOpen)
	for spec.Patient && ids.Stats().Lease.Worker == 0 && running.Err() == nil {
		time.Sleep(rest)
	}
	var drawers sync.WaitGroup
	if spec.StateDir == "" { // a saved lease passes from one process to the next
		drawers.Go(func() { w.watchLease(running, ids) })
	}
	for _, s := range sequences {
		handle, err := ids.Sequence(running, s.name)
		for (spec.Deferred || spec.Patient) && errors.Is(err, allocator.ErrUnavailable) && running.Err() == nil {
			if spec.Deferred {
				w.send(report{Sequence: s.name, Began: time.Now().UnixNano(), Error: err.Error(), Unavailable: true})
			}
			time.Sleep(rest)
			handle, err = ids.Sequence(running, s.name)
		}
		if err != nil {
			return err
		}
		drawers.Go(func() { w.draw(running, s, oneByOne(handle.Next)) })
		if s.name == "orders" {
			drawers.Go(func() { w.draw(running, s, oneByOne(handle.Cursor().Next)) })
			drawers.Go(func() { w.draw(running, s, allAtOnce(handle)) })
		}
	}
	drawers.Wait()
	return ids.Close()
}

func (s spec) reach(point string) {
	if s.DiesAt == point {
		fmt.Fprintln(os.Stderr, "dying", point)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

func (s spec) open(ctx context.Context) (*allocator.Allocator, error) {
	config, err := s.config()
	if err != nil {
		return nil, err
	}
	options := []allocator.Option{allocator.WithLogger(slog.New(slog.NewTextHandler(os.Stderr, nil)))}
	if s.StateDir != "" {
		options = append(options, allocator.WithStateDir(s.StateDir))
	}
	if s.Deferred {
		options = append(options, allocator.WithDeferredConnect())
	}
	return allocator.OpenConfig(ctx, config, options...)
}

func (s spec) config() (*mysql.Config, error) {
	config, err := mysql.ParseDSN(s.DSN)
	if err != nil {
		return nil, err
	}
	if s.CAFile != "" {
		authority, err := os.ReadFile(s.CAFile)
		if err != nil {
			return nil, err
		}
		config.TLS = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
		config.TLS.RootCAs.AppendCertsFromPEM(authority)
	}
	config.DialFunc = s.dial
	if s.PasswordFile == "" {
		return config, nil
	}
	return config, config.Apply(mysql.BeforeConnect(func(_ context.Context, config *mysql.Config) error {
		password, err := os.ReadFile(s.PasswordFile)
		config.Passwd = string(password)
		return err
	}))
}

func (s spec) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	s.reach(whileConnecting)
	if s.AddrFile != "" {
		current, err := os.ReadFile(s.AddrFile)
		if err != nil {
			return nil, err
		}
		addr = string(current)
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	return distantConn{conn.(*net.TCPConn)}, nil
}

// A distantConn takes up to 40 ms for a round trip. At loopback's speed a few workers would use
// every processor, and few faults would fall between a commit and its reply.
type distantConn struct{ *net.TCPConn }

func (c distantConn) Write(request []byte) (int, error) {
	defer time.Sleep(rand.N(40 * time.Millisecond))
	return c.TCPConn.Write(request)
}

// A source fills batch, and returns the part of it that holds IDs.
type source func(ctx context.Context, batch []int64) ([]int64, error)

func oneByOne(next func(context.Context) (int64, error)) source {
	return func(ctx context.Context, batch []int64) (_ []int64, err error) {
		for i := range batch {
			if batch[i], err = next(ctx); err != nil {
				return batch[:i], err
			}
		}
		return batch, nil
	}
}

func allAtOnce(handle *allocator.Sequence) source {
	return func(ctx context.Context, batch []int64) ([]int64, error) {
		if err := handle.Fill(ctx, batch); err != nil {
			return nil, err
		}
		return batch, nil
	}
}

// draw takes unbuffered numbers without pause, so a reservation is always in flight. What comes
// from memory it takes in bursts, or the fleet would leave the servers no processor.
func (w *worker) draw(running context.Context, s sequence, take source) {
	batch := make([]int64, min(32, 4*s.step))
	for running.Err() == nil {
		burst := report{Sequence: s.name, Began: time.Now().UnixNano()}
		var err error
		if burst.IDs, err = take(running, batch); err != nil && running.Err() == nil {
			burst.Error, burst.Unavailable = err.Error(), errors.Is(err, allocator.ErrUnavailable)
		}
		w.send(burst)
		if s.step > 1 || err != nil || isFallback(batch[0]) {
			time.Sleep(rest/2 + rand.N(rest))
		}
	}
}

func (w *worker) watchLease(running context.Context, ids *allocator.Allocator) {
	for known := (lease{}); running.Err() == nil; time.Sleep(rest) {
		held := ids.Stats().Lease
		if now := (lease{held.Worker, held.From.Unix(), held.Until.Unix()}); held.Worker != 0 && now != known {
			known = now
			w.send(report{Lease: now})
		}
	}
}

func (w *worker) send(r report) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.output.Encode(r) != nil {
		os.Exit(1) // the test has gone
	}
}

func (w *worker) obey() {
	const nobody = 65534
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		var err error
		switch orders.Text() {
		case orderFillDisk: // files can be made and emptied, but take no byte
			err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{})
		case orderDropPrivileges: // root would write to a read-only directory
			if os.Geteuid() == 0 {
				err = syscall.Setuid(nobody)
			}
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, orders.Text()+":", err)
			os.Exit(1)
		}
		w.send(report{Obeyed: orders.Text()})
	}
}
