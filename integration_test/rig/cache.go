package rig

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// cacheDir is where scripts/install-server puts servers.
func cacheDir() string {
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(dir, "idalloc")
	}
	return filepath.Join(os.Getenv("HOME"), ".cache", "idalloc")
}

// The cache is found before any test can change the environment.
var cache = cacheDir()

// cached returns the path of a file or directory in the cache. If it is missing, one process calls
// create, which makes it inside a scratch directory and returns where.
func cached(name string, create func(scratch string) (string, error)) (_ string, err error) {
	path := filepath.Join(cache, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), "scratch-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	made, err := create(scratch)
	if err != nil {
		return "", err
	}
	return path, os.Rename(made, path)
}
