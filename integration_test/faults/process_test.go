//go:build unix

package faults

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A process is a worker as the test sees it.
type process struct {
	t       *testing.T
	name    string
	command *exec.Cmd
	input   io.WriteCloser
	exited  chan struct{}
	ended   bool // the test has dealt with its exit
	// released is set if it gave its lease back before the case ended.
	released bool

	mu       sync.Mutex
	stderr   bytes.Buffer
	ids      map[string][]int64 // by sequence
	failures []report
	obeyed   []string
	leases   []lease
	since    int64
	recent   map[string]progress // by sequence, of the calls begun after since
}

type progress struct {
	numbers, fallbacks, refusals int64
}

func startProcess(t *testing.T, name string, spec spec) *process {
	t.Helper()
	encoded, err := json.Marshal(spec)
	require.NoError(t, err)
	p := &process{
		t: t, name: name, command: exec.Command(os.Args[0]), exited: make(chan struct{}),
		ids: map[string][]int64{}, recent: map[string]progress{},
	}
	p.command.Env = append(os.Environ(), envWorker+"="+string(encoded), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	p.command.Stderr = p
	// In a group of its own, a stopped worker is hung up on when the test dies.
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.input, err = p.command.StdinPipe()
	require.NoError(t, err)
	output, err := p.command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, p.command.Start())
	go func() {
		defer close(p.exited)
		for reports := gob.NewDecoder(output); ; {
			var r report
			if reports.Decode(&r) != nil {
				break
			}
			p.record(r)
		}
		_ = p.command.Wait() // ProcessState has the outcome
	}()
	return p
}

func (p *process) record(r report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.Obeyed != "" {
		p.obeyed = append(p.obeyed, r.Obeyed)
		return
	}
	if r.Lease.Worker != 0 {
		p.leases = append(p.leases, r.Lease)
		return
	}
	p.ids[r.Sequence] = append(p.ids[r.Sequence], r.IDs...)
	if r.Error != "" {
		p.failures = append(p.failures, r)
	}
	if r.Began < p.since {
		return
	}
	recent := p.recent[r.Sequence]
	for _, id := range r.IDs {
		if isFallback(id) {
			recent.fallbacks++
		} else {
			recent.numbers++
		}
	}
	if r.Unavailable {
		recent.refusals++
	}
	p.recent[r.Sequence] = recent
}

// Write takes the worker's standard error.
func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.Write(text)
}

func (p *process) log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stderr.String()
}

// mark makes progress count from now.
func (p *process) mark() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.since = time.Now().UnixNano()
	clear(p.recent)
}

func (p *process) progress(sequence string) progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.recent[sequence]
}

func (p *process) fallbackIDs(sequence string) []int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.ids[sequence]), func(id int64) bool { return !isFallback(id) })
}

// takeFailures hands the failed calls so far to a case that expects them.
func (p *process) takeFailures() []report {
	p.mu.Lock()
	defer p.mu.Unlock()
	failures := p.failures
	p.failures = nil
	return failures
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) order(order string) {
	p.t.Helper()
	_, err := fmt.Fprintln(p.input, order)
	require.NoError(p.t, err)
	awaitTrue(p.t, p.name+" to "+order, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return slices.Contains(p.obeyed, order)
	})
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(signal), p.name)
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have exited
	<-p.exited
	p.ended = true
}

// close has the worker close its allocator and exit, and returns its exit code.
func (p *process) close() int {
	p.t.Helper()
	_ = p.input.Close() // it may have exited
	return p.awaitExit()
}

func (p *process) awaitExit() int {
	p.t.Helper()
	awaitTrue(p.t, p.name+" to exit", p.hasExited)
	p.ended = true
	return p.command.ProcessState.ExitCode()
}

// awaitRefusal expects the worker to give up without having drawn an ID, and returns what it said.
func (p *process) awaitRefusal() string {
	p.t.Helper()
	require.Equal(p.t, 1, p.awaitExit(), p.log())
	require.Empty(p.t, p.ids)
	return p.log()
}
