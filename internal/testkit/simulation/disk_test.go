package simulation

import (
	"errors"

	"github.com/idalloc/idalloc/internal/engine/statedir"
)

var errDisk = errors.New("the disk failed")

type diskHealth string

const (
	sound diskHealth = "sound"
	full  diskHealth = "full"
	// A failing disk fails some writes, and may have kept those.
	failing diskHealth = "failing"
)

// A disk is a host's lease file. The world's lock guards it.
type disk struct {
	holder holder
	health diskHealth
	saved  *statedir.Lease
}

// A mount is one process's way to the disk, which ends when it crashes.
type mount struct{ *process }

func (m mount) LoadLease() (saved statedir.Lease, err error) {
	m.world.locked(func() {
		switch d := m.host.disk; {
		case m.crashed:
			err = errDisk
		case d.saved == nil:
			err = statedir.ErrNothingSaved
		default:
			saved = *d.saved
			m.world.tally["leases read from disk"]++
			m.world.record("%s loads %+v", m.name, saved)
		}
	})
	return saved, err
}

func (m mount) SaveLease(saved statedir.Lease) (err error) {
	w, d := m.world, m.host.disk
	w.locked(func() {
		if m.crashed || d.health == full || d.health == failing && m.dice.oneIn(2) {
			err = errDisk
			w.tally["failed saves"]++
			if m.crashed || d.health == full || m.dice.oneIn(2) {
				return
			}
		}
		d.saved = &saved
		if l := w.leases.byToken[saved.Token]; l != nil {
			l.ceiling = saved.Ceiling
			w.violate(l.checkCeiling())
		}
	})
	return err
}
