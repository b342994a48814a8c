//go:build unix

package faults

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/snowflake"
)

const leaseFile = "slot-0.lease.json"

// leaseAhead makes leases start tomorrow. Stamps then count up from the start of the lease,
// so the passing of time does not hide two processes that use the same part of one.
func leaseAhead(db *rig.Database) {
	db.Admin.MustExec("UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 86400")
}

func TestStartDuringAnOutageWithSavedState(t *testing.T) {
	t.Parallel()
	db, proxy, fleet := behindProxy(t)
	saving := spec{DSN: proxy.DSN(db), StateDir: t.TempDir()}
	fleet.start(1, saving).close()

	proxy.Cut()
	fleet.launch(1, saving).awaitOutage()
	fleet.live().close()
	proxy.Reopen()
	proxy.Silence()
	fleet.launch(1, saving).awaitOutage()
	proxy.Heal()
	fleet.live().awaitNumbers()
}

func TestStartDuringAnOutageWithoutUsableState(t *testing.T) {
	t.Parallel()
	edit := func(pattern, replacement string) func(*testing.T, *spec) {
		return func(t *testing.T, s *spec) {
			path := filepath.Join(s.StateDir, leaseFile)
			saved, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Regexp(t, pattern, string(saved))
			replaceFile(t, path, regexp.MustCompile(pattern).ReplaceAllString(string(saved), replacement))
		}
	}
	for _, c := range []struct {
		name  string
		spoil func(*testing.T, *spec)
		want  string
	}{
		{"no directory", func(_ *testing.T, s *spec) { s.StateDir = "" }, "cannot reach MySQL"},
		{"empty directory", func(t *testing.T, s *spec) { s.StateDir = t.TempDir() }, "nothing has been saved"},
		{"empty file", edit(`(?s).+`, ""), "damaged"},
		{"file cut short", edit(`(?s)"until".*`, ""), "damaged"},
		{"ceiling changed", edit(`"ceiling":\d`, `"ceiling":`), "damaged"},
		{"another host's", edit(`"host":"`, `"host":"not-`), "another host"},
		{"another database's", func(_ *testing.T, s *spec) { s.DSN = strings.Replace(s.DSN, ")/", ")/other_", 1) }, "another database"},
		{"a copy", func(t *testing.T, s *spec) {
			original := s.StateDir
			s.StateDir = t.TempDir()
			require.NoError(t, os.CopyFS(s.StateDir, os.DirFS(original)))
		}, "a copy"},
	} {
		t.Run(c.name, func(t *testing.T) {
			db, proxy, fleet := behindProxy(t)
			sound := spec{DSN: proxy.DSN(db), StateDir: t.TempDir()}
			fleet.start(1, sound).close()
			spoiled := sound
			c.spoil(t, &spoiled)

			proxy.Cut()
			require.Contains(t, fleet.launch(1, spoiled)[0].awaitRefusal(), c.want)
			proxy.Heal()
			fleet.start(1, spec{DSN: sound.DSN, StateDir: spoiled.StateDir}) // with the database, bad state is no obstacle
		})
	}
}

func TestProcessesOnOneDirectoryShareNoLease(t *testing.T) {
	t.Parallel()
	db, proxy, fleet := behindProxy(t)
	leaseAhead(db)
	saving := spec{DSN: proxy.DSN(db), StateDir: t.TempDir()}
	fleet.start(2, saving).kill()

	proxy.Cut()
	pair := fleet.launch(2, saving)
	pair.awaitOutage()
	require.NotEqual(t, decode(t, pair[0].fallbackIDs("orders")[0]).Worker, decode(t, pair[1].fallbackIDs("orders")[0]).Worker)
	require.Contains(t, fleet.launch(1, saving)[0].awaitRefusal(), "nothing has been saved")
	proxy.Heal()
	pair.awaitNumbers()
}

func TestKilledInFallbackAndRestarted(t *testing.T) {
	t.Parallel()
	db, proxy, fleet := behindProxy(t)
	leaseAhead(db)
	saving := spec{DSN: proxy.DSN(db), StateDir: t.TempDir()}
	fleet.start(1, saving)

	for range 2 {
		proxy.Cut()
		fleet.live().awaitOutage()
		for _, point := range []string{whileConnecting, onceOpen, whileSaving} {
			fleet.live().kill()
			if point == whileSaving {
				killWhileSaving(t, fleet, saving)
			} else {
				doomed := saving
				doomed.DiesAt = point
				victim := fleet.launch(1, doomed)[0]
				require.Equal(t, -1, victim.awaitExit(), "no signal ended it: %s", victim.log())
				require.Contains(t, victim.log(), "dying "+point)
			}
			fleet.launch(1, saving).awaitOutage()
		}
		proxy.Heal()
		fleet.live().awaitNumbers()
	}
}

// killWhileSaving starts a process during an outage, and kills it as it writes the
// ceiling for its first fallback ID. A full pipe in place of the new file holds it there.
func killWhileSaving(t *testing.T, fleet *fleet, saving spec) {
	t.Helper()
	path := filepath.Join(saving.StateDir, leaseFile+".new")
	require.NoError(t, os.RemoveAll(path))
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	reader, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	require.NoError(t, err)
	defer syscall.Close(reader)
	syscall.ForkLock.RLock() // another test's child must not inherit the writer, even for a moment
	writer, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK, 0)
	for err == nil {
		_, err = syscall.Write(writer, make([]byte, 4096))
	}
	_ = syscall.Close(writer)
	syscall.ForkLock.RUnlock()
	require.ErrorIs(t, err, syscall.EAGAIN)

	var writing atomic.Bool
	go func() {
		if pipe, err := os.Open(path); err == nil { // returns once the pipe has a writer
			writing.Store(true)
			pipe.Close()
		}
	}()
	victim := fleet.launch(1, saving)[0]
	awaitTrue(t, victim.name+" to write its lease", writing.Load)
	victim.kill()
	for _, name := range fallingBack {
		require.Empty(t, victim.fallbackIDs(name), "%s served IDs before their ceiling was saved", name)
	}
	require.NoError(t, os.Remove(path))
	require.NoError(t, os.WriteFile(path, []byte(`{"format":1,"ow`), 0o600)) // what a file would hold now
}

func TestDiskThatTakesNoWritesHoldsStampsBelowTheCeiling(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(t *testing.T, p *process, dir string){
		"full": func(_ *testing.T, p *process, _ string) { p.order(orderFillDisk) },
		"read-only": func(t *testing.T, p *process, dir string) {
			require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
			require.NoError(t, os.Chmod(dir, 0o555))
			p.order(orderDropPrivileges)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, proxy, fleet := behindProxy(t)
			saving := spec{DSN: proxy.DSN(db), StateDir: t.TempDir()}
			workers := fleet.start(1, saving)
			proxy.Cut()
			workers.awaitOutage()

			p := workers[0]
			spoil(t, p, saving.StateDir)
			workers.await("a refusal", nil, func(_ sequence, recent progress) bool { return recent.refusals > 0 })
			proxy.Heal()
			workers.awaitNumbers()
			p.kill()
			require.NoError(t, os.Chmod(saving.StateDir, 0o700))

			ceiling := savedCeiling(t, saving.StateDir)
			for _, name := range fallingBack {
				last := decode(t, slices.Max(p.fallbackIDs(name))).Time
				require.True(t, last.Before(ceiling), "%s stamped %v, and the saved ceiling is %v", name, last, ceiling)
			}
			for _, failure := range p.takeFailures() {
				require.True(t, failure.Unavailable, failure.Error)
				if slices.Contains(fallingBack, failure.Sequence) {
					require.Contains(t, failure.Error, "state directory")
				}
			}

			proxy.Cut()
			fleet.launch(1, saving).awaitOutage()
		})
	}
}

func savedCeiling(t *testing.T, dir string) time.Time {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, leaseFile))
	require.NoError(t, err)
	var saved struct{ Content struct{ Ceiling int64 } }
	require.NoError(t, json.Unmarshal(text, &saved))
	return time.Unix(saved.Content.Ceiling, 0)
}

func decode(t *testing.T, id int64) snowflake.Parts {
	t.Helper()
	layout := snowflake.Snowflake
	if id < 1<<53 {
		layout = snowflake.Snowflake53
	}
	parts, err := layout.Decode(id)
	require.NoError(t, err)
	return parts
}

func TestDeferredOpenWaitsForTheDatabase(t *testing.T) {
	t.Parallel()
	db, proxy, fleet := behindProxy(t)
	proxy.Cut()
	pods := fleet.launch(2, spec{DSN: proxy.DSN(db), Deferred: true})
	pods.await("refusals", []string{"orders"}, func(_ sequence, recent progress) bool { return recent.refusals > 10 })
	proxy.Heal()
	pods.awaitNumbers()
	for _, p := range pods {
		for _, failure := range p.takeFailures() {
			require.Contains(t, failure.Error, "cannot reach MySQL")
		}
	}

	proxy.Cut()
	pods.awaitOutage() // they have taken leases meanwhile
	proxy.Heal()
	pods.awaitNumbers()
}
