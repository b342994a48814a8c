package allocator

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/idalloc/idalloc/internal/engine/settings"
)

const defaultTimeout = 2 * time.Second

// An Option adjusts an allocator as it opens.
type Option func(*settings.Settings)

// WithLogger sends changes of state to logger instead of [slog.Default]. Its
// handler runs on a goroutine of its own, so it may block or call the allocator.
func WithLogger(logger *slog.Logger) Option {
	return func(s *settings.Settings) { s.Logger = logger }
}

// WithTimeout sets how long calls on the database may fail, or go unanswered, before
// callers stop waiting and fall back. The default is 2 s. While the database
// answers otherwise, as with a locked row, they can wait half as long again.
func WithTimeout(timeout time.Duration) Option {
	return func(s *settings.Settings) { s.Timeout = timeout }
}

// WithMigrate creates or upgrades the tables first. That needs a database that
// is up, and the rights to change its schema.
func WithMigrate() Option {
	return func(s *settings.Settings) { s.Migrate = true }
}

// WithStateDir keeps the snowflake lease and the sequences' names in dir, so
// that a process which starts during an outage can serve fallback IDs.
// Processes on one host may share it. Never restore it from a backup.
func WithStateDir(dir string) Option {
	return func(s *settings.Settings) { s.StateDir = dir }
}

// WithDeferredConnect lets the allocator open while the database is down, and
// connect once it can; see [Allocator.Wait]. What waiting cannot mend, such as a
// wrong password, is still an error.
func WithDeferredConnect() Option {
	return func(s *settings.Settings) { s.DeferredConnect = true }
}

// WithForcedFallback makes every sequence that has a fallback serve it at all
// times. It is for staging, to see that the rest of a system copes with such IDs.
func WithForcedFallback() Option {
	return func(s *settings.Settings) { s.ForcedFallback = true }
}

// WithoutFallback takes no snowflake lease, and serves no fallback IDs: in an
// outage, calls return [ErrUnavailable]. It is for cron jobs, functions and other
// short lives. Each that ended without Close would hold a worker for two hours.
//
// A lease is taken all the same once a sequence's kind asks for snowflake IDs.
func WithoutFallback() Option {
	return func(s *settings.Settings) { s.NoLease = true }
}

// WithConnector has the allocator's pool connect through what wrap returns, as for tracing.
// The result must get each connection from the connector that wrap is given, which sets up
// the session; any other is refused. That connector's Driver opens the same connections,
// whatever the name. If the result is an [io.Closer], [Allocator.Close] closes it.
//
// It applies to MySQL and MariaDB, and not to the connections of [WithMigrate].
func WithConnector(wrap func(driver.Connector) (driver.Connector, error)) Option {
	return func(s *settings.Settings) { s.WrapConnector = wrap }
}

func applyOptions(options []Option) (settings.Settings, error) {
	s := settings.Settings{Timeout: defaultTimeout}
	for _, option := range options {
		option(&s)
	}
	if s.Logger == nil {
		s.Logger = slog.Default()
	}
	if s.NoLease && s.ForcedFallback {
		return s, errors.New("WithoutFallback and WithForcedFallback contradict each other: leave one out")
	}
	if s.Timeout < time.Millisecond {
		return s, fmt.Errorf("the timeout is %s: give WithTimeout a millisecond or more, such as 2*time.Second", s.Timeout)
	}
	return s, nil
}
