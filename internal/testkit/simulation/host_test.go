package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
)

// A host runs one process after another.
type host struct {
	world   *world
	name    string
	disk    *disk // nil without a state directory
	options []allocator.Option
	process *process // the latest
	starts  int

	// Under the world's lock.
	weather weather
	busy    spell
	turn    chan struct{}
}

// A process is one life of an allocator.
type process struct {
	world   *world
	host    *host
	name    string
	holder  *holder
	forced  bool                 // its fallback
	ids     *allocator.Allocator // set before opened is closed; nil if opening failed
	opened  chan struct{}
	leaving chan struct{}
	gone    chan struct{} // closed once the disk is free for the next process

	// Under the world's lock.
	dice         dice
	crashed      bool
	failedProbes int
	calls        int // in flight, probes aside
	lastCall     time.Time
	faultyCalls  int                  // in flight
	faults       map[string]time.Time // the last real one, by row
	entitlements map[string]*entitlement
	idleCursors  map[string]*allocator.Cursor
}

var withoutLease = allocator.WithoutFallback()

func (w *world) addHost(withDisk bool, options ...allocator.Option) *host {
	h := &host{world: w, name: fmt.Sprint("host", len(w.hosts)), options: options, weather: fair, turn: make(chan struct{})}
	if withDisk {
		h.disk = &disk{health: sound}
	}
	w.hosts = append(w.hosts, h)
	return h
}

func (h *host) setWeather(next weather) {
	h.world.locked(func() {
		close(h.turn)
		h.weather, h.turn = next, make(chan struct{})
		h.world.record("%s's weather is %s", h.name, next.name)
	})
}

// start begins a process, which opens all sequences, once the last has gone.
func (h *host) start() *process {
	w, previous := h.world, h.process
	h.starts++
	p := &process{
		world: w, host: h, name: fmt.Sprint(h.name, ".", h.starts), holder: &holder{}, dice: newDice(w.dice.Uint64()),
		opened: make(chan struct{}), leaving: make(chan struct{}), gone: make(chan struct{}),
		entitlements: map[string]*entitlement{}, idleCursors: map[string]*allocator.Cursor{}, faults: map[string]time.Time{},
	}
	options := append([]allocator.Option{allocator.WithLogger(slog.New(slog.DiscardHandler)), allocator.WithDeferredConnect()}, h.options...)
	var chosen settings.Settings
	for _, option := range options {
		option(&chosen)
	}
	p.forced = chosen.ForcedFallback
	if h.disk != nil {
		p.holder = &h.disk.holder
		options = append(options, func(s *settings.Settings) { s.LeaseDisk = mount{p} })
	}
	h.process = p
	names := w.names
	w.running.Go(func() {
		defer close(p.opened)
		if previous != nil && h.disk != nil {
			<-previous.gone
		}
		w.locked(func() {
			w.tally["starts"]++
			w.record("%s starts", p.name)
		})
		var err error
		if p.ids, err = allocator.OpenConfig(context.Background(), nil, append(options, settings.WithStore(&connection{process: p}))...); err != nil {
			w.locked(func() { w.violate(fmt.Errorf("%s cannot open: %w", p.name, err)) })
			return
		}
		for _, name := range names {
			// One that fails here is opened by its next caller.
			_, _ = p.open(context.Background(), name)
		}
	})
	return p
}

// open opens a sequence, and enters that in the books: its first reservation may come before any caller does.
func (p *process) open(ctx context.Context, name string) (*allocator.Sequence, error) {
	seq, err := p.ids.Sequence(ctx, name)
	if err == nil {
		p.world.locked(func() { p.entitlement(name).open = true })
	}
	return seq, err
}

func (h *host) crash() { h.end(true) }

// end closes the allocator. In a crash its store and disk go dead first, so
// that closing it changes nothing outside.
func (h *host) end(crash bool) {
	w, p := h.world, h.process
	if p == nil || p.left() {
		return
	}
	w.locked(func() {
		if p.crashed = crash; crash {
			w.tally["crashes"]++
			w.record("%s crashes", p.name)
		} else {
			w.record("%s closes", p.name)
		}
	})
	close(p.leaving)
	w.running.Go(func() {
		defer close(p.gone)
		if <-p.opened; p.ids != nil {
			err := p.ids.Close()
			w.locked(func() { w.violate(err) })
		}
	})
}

func (p *process) left() bool {
	select {
	case <-p.leaving:
		return true
	default:
		return false
	}
}

// inFlight counts a call as in flight until done is called.
func (p *process) inFlight() (done func()) {
	p.world.locked(func() { p.calls++ })
	return func() { p.world.locked(func() { p.calls, p.lastCall = p.calls-1, time.Now() }) }
}

// entitlement needs the world's lock.
func (p *process) entitlement(name string) *entitlement {
	if p.entitlements[name] == nil {
		p.entitlements[name] = &entitlement{}
	}
	return p.entitlements[name]
}
