package snowflake

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// A state file is one line of constant length, overwritten in place: it lies within one disk sector, and the
	// lock stays on the same inode.
	stateFormat = "idalloc: no ID is stamped at or after 2006-01-02T15:04:05.000Z"

	// stateLead trades syncs against how far ahead a restart after a crash begins.
	stateLead = 2 * time.Second
)

type stateFile struct {
	file     *os.File
	lock     *flock.Flock
	resumeAt time.Time // zero for a new file
	closed   bool
}

func openState(path string) (*stateFile, error) {
	file, err := os.OpenFile(filepath.Clean(path), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the state file: %w", err)
	}
	lockPath := file.Name()
	if runtime.GOOS == "windows" {
		lockPath += ".lock" // a lock there also bars this process's other handle
	}
	s := &stateFile{file: file, lock: flock.New(lockPath, flock.SetFlag(os.O_RDWR|os.O_CREATE))}
	if err := s.load(); err != nil {
		return nil, errors.Join(fmt.Errorf("state file %s: %w", path, err), s.close())
	}
	return s, nil
}

func (s *stateFile) load() error {
	if info, err := s.file.Stat(); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file, so it would keep nothing")
	}
	if locked, err := s.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("another generator holds it: wait for that one to end, or use another worker and file")
	}
	content, err := io.ReadAll(io.LimitReader(s.file, 2*int64(len(stateFormat))))
	if err != nil {
		return err
	}
	if len(content) == 0 {
		return syncDir(filepath.Dir(s.file.Name()))
	}
	if s.resumeAt, err = time.Parse(stateFormat, strings.TrimRight(string(content), "\r\n")); err != nil {
		return errors.New("it is damaged or is not a state file: check the path, or delete it once the clock is past every ID issued")
	}
	return nil
}

// syncDir makes a new file's name survive a power cut.
func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // directories cannot be synced there
	}
	dir, err := os.Open(filepath.Clean(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func (s *stateFile) writeAhead(need time.Time) (time.Time, error) {
	ceiling := need.Add(stateLead)
	return ceiling, s.write(ceiling)
}

func (s *stateFile) write(ceiling time.Time) error {
	if _, err := s.file.WriteAt([]byte(ceiling.UTC().Format(stateFormat)+"\n"), 0); err != nil {
		return err
	}
	return s.file.Sync()
}

func (s *stateFile) close() error {
	s.closed = true
	return errors.Join(s.file.Close(), s.lock.Close())
}
