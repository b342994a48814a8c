package fleet_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

const (
	// step is small and fixed, so that whatever happens meets reservations in flight.
	step = 10
	// gap is each sequence's failover_gap, and far more than a test draws.
	gap           = 1_000_000_000
	firstFallback = 1 << 52
)

// sequences are those that every process draws from, with their fallbacks.
var sequences = map[string]string{"orders": "snowflake", "tickets": "snowflake53", "invoices": "none"}

// A fleet is one database and the processes that use it.
type fleet struct {
	t         *testing.T
	name      string // of the database, and of the user that the processes log in as
	processes []*process

	mu     sync.Mutex
	seen   map[drawn]bool
	faults []string
}

type drawn struct {
	sequence string
	id       int64
}

// newFleet has maker set a database up, with a user that has only the three grants for drawing IDs.
func newFleet(t *testing.T, server *rig.Server, maker release) *fleet {
	db := server.NewDatabase(t)
	f := &fleet{t: t, name: db.Name, seen: map[drawn]bool{}}
	maker.ok(t, db.DSN, "migrate")
	for name, fallback := range sequences {
		db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, step, max_step, fallback, failover_gap) VALUES (?, ?, ?, ?, ?)", name, step, step, fallback, gap)
	}
	db.Admin.MustExec("CREATE USER " + f.name + " IDENTIFIED BY 'secret'")
	for _, table := range []string{"id_alloc", "id_worker", "id_server"} {
		db.Admin.MustExec("GRANT SELECT, UPDATE ON " + table + " TO " + f.name)
	}
	t.Cleanup(func() { assert.Empty(t, f.faults[:min(10, len(f.faults))]) })
	return f
}

// root returns the DSN of the fleet's database on a server, for an admin.
func (f *fleet) root(server *rig.Server) string {
	config := server.Config()
	config.DBName = f.name
	return config.FormatDSN()
}

func (f *fleet) dsn(addr string) string { return fmt.Sprintf("%s:secret@tcp(%s)/%[1]s", f.name, addr) }

func (f *fleet) number(server *rig.Server, expression, from string) (value int64) {
	f.t.Helper()
	require.NoError(f.t, server.Admin.Get(&value, "SELECT "+expression+" FROM "+f.name+"."+from))
	return value
}

func (f *fleet) fences(server *rig.Server) int64 { return f.number(server, "fences", "id_server") }

// reach returns how far the furthest sequence has got.
func (f *fleet) reach(server *rig.Server) int64 {
	return f.number(server, "MAX(max_id)", "id_alloc WHERE biz_tag NOT LIKE '_dropped:%'")
}

// A process is a running `idalloc serve`, with a route of its own to the database.
type process struct {
	fleet *fleet
	route *rig.Proxy
	url   string
	// recent is guarded by the fleet's mutex, and has an entry for each sequence.
	recent map[string]*progress
}

type progress struct{ numbers, fallbacks, refusals int }

// start adds a process of each release given, and waits until those draw numbers and hold leases.
func (f *fleet) start(server *rig.Server, releases ...release) {
	t := f.t
	t.Helper()
	for _, release := range releases {
		p := &process{fleet: f, route: rig.NewProxy(t, server.Addr)}
		for deadline := time.Now().Add(patience); p.url == ""; { // on a loaded machine a sound server can miss the timeout
			log := p.launch(release)
			require.True(t, time.Now().Before(deadline), log)
		}
		p.mark()
		var drawing sync.WaitGroup
		for name := range sequences {
			drawing.Go(func() { p.keepDrawing(t.Context(), name) })
		}
		t.Cleanup(drawing.Wait)
		f.processes = append(f.processes, p)
		p.awaitNumbers()
	}
}

// launch sets url unless the process exits first, and returns its log so far.
func (p *process) launch(release release) string {
	t := p.fleet.t
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer file.Close()
	log := func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
	command := exec.CommandContext(t.Context(), string(release), "serve", "--listen", "127.0.0.1:0", "--dsn", p.fleet.dsn(p.route.Addr))
	command.Stderr = file
	require.NoError(t, command.Start())
	running, exited := context.WithCancel(context.Background())
	go func() {
		defer exited()
		_ = command.Wait() // the test's context kills it
	}()
	t.Cleanup(func() {
		<-running.Done()
		if text := log(); t.Failed() {
			t.Logf("the log of %s on %s ends:\n%s", release, p.fleet.name, text[max(0, len(text)-2000):])
		}
	})
	serving, leased := regexp.MustCompile(`msg=serving url=(\S+)`), regexp.MustCompile("lease taken")
	await(t, "the server to start", func() bool {
		if match := serving.FindStringSubmatch(log()); match != nil && leased.MatchString(log()) {
			p.url = match[1]
		}
		return p.url != "" || running.Err() != nil
	})
	return log()
}

func (p *process) keepDrawing(ctx context.Context, name string) {
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, p.url+"/v1/sequences/"+name+"/batch?count="+strconv.Itoa(step+3), nil)
		var answer struct {
			IDs           []json.Number
			Code, Message string
		}
		response, err := http.DefaultClient.Do(request)
		if err == nil {
			err = json.NewDecoder(response.Body).Decode(&answer)
			_ = response.Body.Close()
		}
		if err == nil { // otherwise the IDs are a gap
			p.record(name, answer.IDs, answer.Code, answer.Message)
		}
	}
}

func (p *process) record(name string, ids []json.Number, code, message string) {
	f := p.fleet
	f.mu.Lock()
	defer f.mu.Unlock()
	if code == "unavailable" {
		p.recent[name].refusals++
	} else if code != "" {
		f.faults = append(f.faults, name+": "+message)
	}
	for _, text := range ids {
		id, err := text.Int64()
		if err != nil || f.seen[drawn{name, id}] {
			f.faults = append(f.faults, fmt.Sprintf("%s gave %s twice, or that is no ID", name, text))
		}
		f.seen[drawn{name, id}] = true
		if id >= firstFallback {
			p.recent[name].fallbacks++
		} else {
			p.recent[name].numbers++
		}
	}
}

// mark makes progress count from now.
func (p *process) mark() {
	p.fleet.mu.Lock()
	defer p.fleet.mu.Unlock()
	p.recent = map[string]*progress{}
	for name := range sequences {
		p.recent[name] = new(progress)
	}
}

func (p *process) await(what string, reached func(name string, recent progress) bool) {
	p.fleet.t.Helper()
	await(p.fleet.t, what+" from "+p.url, func() bool {
		p.fleet.mu.Lock()
		defer p.fleet.mu.Unlock()
		for name, recent := range p.recent {
			if !reached(name, *recent) {
				return false
			}
		}
		return true
	})
}

// awaitNumbers waits until each sequence has given, since the mark, more numbers than can have been in memory.
func (p *process) awaitNumbers() {
	p.fleet.t.Helper()
	p.await("numbers", func(_ string, recent progress) bool { return recent.numbers > 5*step })
}

func (p *process) awaitOutage() {
	p.fleet.t.Helper()
	p.await("the outage", func(name string, recent progress) bool {
		return recent.fallbacks > step || sequences[name] == "none" && recent.refusals > 0
	})
}

// each marks the processes of some fleets, and then runs each step on all of them.
func each(fleets []*fleet, steps ...func(*process)) {
	for _, step := range append([]func(*process){(*process).mark}, steps...) {
		for _, f := range fleets {
			for _, p := range f.processes {
				step(p)
			}
		}
	}
}

// moveTo is a step that points a process's route at a server.
func moveTo(server *rig.Server) func(*process) {
	return func(p *process) { p.route.Redirect(server.Addr) }
}
