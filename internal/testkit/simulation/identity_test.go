package simulation

import (
	"fmt"
	"strings"
	"time"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

// A boot is one run of a server.
type boot struct{ identity, started string }

func bootOf(state memstore.State) boot {
	return boot{state.Server.Answering, state.Server.AnsweringBoot}
}

func (b boot) server() string {
	name, _, _ := strings.Cut(b.identity, "/")
	return name
}

// newBoot starts the named server, or a new one. It needs mu.
func (w *world) newBoot(name string) boot {
	if w.boots++; name == "" {
		name = fmt.Sprint("server", w.boots)
	}
	return boot{fmt.Sprint(name, "/", w.boots), fmt.Sprint(name, " at ", w.boots)}
}

// answerAs has another boot serve the given state. It needs mu.
func (w *world) answerAs(next boot, state memstore.State) {
	if current := bootOf(w.state()); current.server() != next.server() {
		w.demoted = current
	}
	state.Server.Answering, state.Server.AnsweringBoot = next.identity, next.started
	w.install(state)
	w.noteChangeOfIdentity()
}

// noteChangeOfIdentity counts it as a failure if that keeps changing under one call. It needs mu.
func (w *world) noteChangeOfIdentity() {
	if time.Since(w.changedAt[0]) < recoveryTime {
		w.flappedAt = time.Now()
	}
	w.changedAt = [2]time.Time{w.changedAt[1], time.Now()}
}

// changeIdentity is a roll-over of UUID_SHORT(), or a change of durability at run time.
func (w *world) changeIdentity() {
	w.locked(func() {
		state := w.state()
		server := state.Server
		// Nobody can know that the boot is the same unless it is on record.
		if server.Boot != server.AnsweringBoot || server.BootFences != server.Fences {
			if !w.insideEnvelope(state, 0) {
				return
			}
			w.fenceIsDue = true
		}
		identity := w.newBoot(bootOf(state).server()).identity
		w.db.Edit(func(s *memstore.State) { s.Server.Answering = identity })
		w.noteChangeOfIdentity()
		w.tally["changes of identity in one boot"]++
		w.record("the server now calls itself %s", identity)
	})
}

// handOver is a planned switchover. If it is aborted, the old server goes on.
func (w *world) handOver(aborted bool) {
	w.locked(func() {
		w.fence(store.Fence{})
		state, next := w.state(), w.newBoot("")
		if state.Server.LastWritten = next.identity; aborted {
			if !w.insideEnvelope(state, 0) {
				return
			}
			next, w.fenceIsDue = bootOf(state), true
		}
		w.tally["handovers"]++
		w.answerAs(next, state)
	})
}

// fenceBlindly is the fence of a process that cannot read the boot: it comes on any change of identity, and leaves the record alone.
func (w *world) fenceBlindly() {
	w.locked(func() {
		before := w.state().Server
		if !before.Foreign() {
			return
		}
		w.tally["fences that leave the boot unrecorded"]++
		w.fence(store.Fence{Manual: true})
		keepRecord := func(s *memstore.State) { s.Server.Boot, s.Server.BootFences = before.Boot, before.BootFences }
		w.db.Edit(keepRecord)
		if n := len(w.replica); n > 0 && w.replica[n-1].Server.Fences > before.Fences {
			keepRecord(&w.replica[n-1])
		}
	})
}

func switchServers(w *world, _ *host) {
	switch d := w.dice; d.IntN(4) {
	case 0:
		w.handOver(d.oneIn(3))
	case 1:
		w.changeIdentity()
		w.fenceBlindly()
	default:
		w.changeIdentity()
	}
}
