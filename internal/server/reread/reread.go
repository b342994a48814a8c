// Package reread keeps a value in step with the files that it was read from, so
// that tokens and certificates change without a restart.
package reread

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/store/bounded"
)

// interval is how often the files are read. Contents are compared, not times,
// since a mounted secret changes by a link above the file.
const interval = 2 * time.Second

// A Value is what its files held when they last made sense.
type Value[T any] struct {
	paths   []string
	limit   int64
	parse   func(files [][]byte) (*T, error)
	first   reading
	current atomic.Pointer[T]
}

// Load parses the files at paths, each of at most limit bytes.
func Load[T any](parse func(files [][]byte) (*T, error), limit int64, paths ...string) (*Value[T], error) {
	v := &Value[T]{paths: paths, limit: limit, parse: parse}
	v.first = v.read()
	if err := v.apply(v.first); err != nil {
		return nil, err
	}
	return v, nil
}

// Get returns the value in force. It never waits.
func (v *Value[T]) Get() *T { return v.current.Load() }

// Watch takes up changes until ctx ends, and logs each once. It returns at once
// if a file is a pipe, which can be read only once.
func (v *Value[T]) Watch(ctx context.Context, log *slog.Logger) {
	if slices.ContainsFunc(v.paths, isStream) {
		return
	}
	log = log.With("file", strings.Join(v.paths, ", "))
	previous, tried := v.first, v.first
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		// Two readings must agree: half a file may parse, and a new certificate may precede its key.
		now := v.read()
		if now.equal(previous) && !now.equal(tried) {
			if err := v.apply(now); err != nil {
				log.Error("a changed file is wrong, so the last good one stays in force", "cause", err)
			} else {
				log.Info("a changed file is in force")
			}
			tried = now
		}
		previous = now
	}
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

type reading struct {
	files [][]byte
	err   error
}

func (r reading) equal(other reading) bool {
	return slices.EqualFunc(r.files, other.files, bytes.Equal) && fmt.Sprint(r.err) == fmt.Sprint(other.err)
}

func (v *Value[T]) read() (r reading) {
	for _, path := range v.paths {
		data, err := bounded.ReadFile(path, v.limit)
		if err != nil {
			return reading{err: err}
		}
		r.files = append(r.files, data)
	}
	return r
}

func (v *Value[T]) apply(r reading) error {
	if r.err != nil {
		return r.err
	}
	value, err := v.parse(r.files)
	if err == nil {
		v.current.Store(value)
	}
	return err
}
