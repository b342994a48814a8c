// Package statedir keeps on disk what a process needs to start during an
// outage: its lease, how far that may have been used, and which sequences fall
// back.
package statedir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// maxSlots is how many processes may use one directory at a time.
const maxSlots = 256

// A Dir is one process's slot in a state directory, held under a file lock.
type Dir struct {
	lock  *flock.Flock
	stem  string // the slot's files start with this path
	owner owner
}

// Lease is a lease as saved. Times are Unix seconds of the database's clock.
type Lease struct {
	Installation int64 `json:"installation,string"`
	Worker       int64 `json:"worker"`
	Token        int64 `json:"token,string"`
	// Ceiling is the start of the part that has certainly not been used.
	Ceiling int64 `json:"ceiling"`
	Until   int64 `json:"until"`
	// ClockSkew is how far the database's clock was ahead of this host's, in ms.
	ClockSkew int64 `json:"clock_skew_ms"`
}

// Open takes the first free slot in the directory, which it creates if need be.
// What it reads there must have been saved on this host, at this path, for the
// database at address.
func Open(path, address string) (*Dir, error) {
	dir, err := open(path, address)
	if err != nil {
		return nil, fmt.Errorf("cannot use the state directory %s: %w: give each host a directory that it may write to", path, err)
	}
	return dir, nil
}

func open(path, address string) (*Dir, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	for slot := range maxSlots {
		stem := filepath.Join(path, fmt.Sprintf("slot-%d", slot))
		lock := flock.New(stem + ".lock")
		locked, err := lock.TryLock()
		if err != nil {
			return nil, err
		}
		if locked {
			return &Dir{lock: lock, stem: stem, owner: owner{Host: host, Slot: stem, Database: address}}, nil
		}
	}
	return nil, errors.New("too many processes are using it")
}

// LoadLease returns the saved lease, or why there is none to use.
func (d *Dir) LoadLease() (Lease, error) { return load[Lease](d.stem+".lease.json", d.owner) }

// SaveLease returns once the lease is on disk.
func (d *Dir) SaveLease(lease Lease) error {
	if err := d.stillLocked(); err != nil {
		return err
	}
	if err := save(d.stem+".lease.json", d.owner, lease); err != nil {
		return err
	}
	return d.stillLocked()
}

// stillLocked fails if someone took the lock file for stale and removed it.
// Another process may then have resumed the lease from the last ceiling.
func (d *Dir) stillLocked() error {
	held, heldErr := d.lock.Stat()
	present, presentErr := os.Stat(d.lock.Path())
	if heldErr != nil || presentErr != nil || !os.SameFile(held, present) {
		return fmt.Errorf("%s was removed or made unreadable while in use: restart this process", d.lock.Path())
	}
	return nil
}

// Close frees the slot for the next process.
func (d *Dir) Close() error { return d.lock.Close() }
