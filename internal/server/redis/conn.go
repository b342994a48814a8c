package redis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/tidwall/redcon"

	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

const (
	// maxRequest is the size of a connection's buffer, so nothing longer is ever read.
	maxRequest = 4 << 10
	// flushAt is how many bytes of replies may wait for the rest of a pipeline or transaction.
	flushAt = 16 << 10
)

var errTooLarge = service.Failure{Code: "too_large", Message: fmt.Sprintf("a request is over %d bytes: send less", maxRequest)}

// A conn is one client's connection. Only draining is shared between goroutines.
type conn struct {
	server   *Server
	socket   net.Conn
	id       int64
	draining atomic.Bool
	// done ends the connection once out is written.
	done bool
	out  []byte
	args [][]byte

	// What the client has said of itself.
	secret       tokens.Digest
	protocol     int
	clientName   string
	readsAsFloat bool

	// token is that of the latest command, and uncounted how many it has sent since the metrics were told.
	token     *tokens.Token
	uncounted int

	transaction *transaction // nil outside MULTI
	names       map[string]string

	lifetime   context.Context
	work       context.Context
	cancelWork context.CancelFunc
	workBegan  time.Time
}

// serve answers all the requests of one read with one write.
func (c *conn) serve() {
	var (
		in            = make([]byte, maxRequest)
		filled        int
		waitingSince  time.Time // for the rest of a request
		strangerSince time.Time // for a token
	)
	for !c.done {
		waitingSince, strangerSince = since(waitingSince, filled > 0), since(strangerSince, c.identify() == nil)
		// An idle client keeps its connection, as the pools of Redis clients expect.
		var deadline time.Time
		if !strangerSince.IsZero() {
			deadline = strangerSince.Add(c.server.config.Read)
		} else if !waitingSince.IsZero() {
			deadline = waitingSince.Add(c.server.config.Read)
		}
		// A drain sets draining and then the deadline, so one of the two stops this read.
		if c.socket.SetReadDeadline(deadline) != nil || c.draining.Load() {
			return
		}
		n, err := c.socket.Read(in[filled:])
		filled += n
		rest := c.answerAll(in[:filled])
		if len(rest) < filled {
			filled, waitingSince = copy(in, rest), time.Time{}
		} else if filled == len(in) && !c.done {
			c.hangUp(errTooLarge)
		}
		if c.flush(); err != nil {
			return
		}
	}
}

// since returns when a condition began to hold, given the last answer. It is zero while the condition does not hold.
func since(began time.Time, holds bool) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case began.IsZero():
		return time.Now()
	}
	return began
}

// answerAll returns the start of a request that is not whole yet.
func (c *conn) answerAll(requests []byte) (rest []byte) {
	for len(requests) > 0 && !c.done {
		whole, args, kind, rest, err := parse(requests, c.args)
		c.args = args
		switch {
		case err != nil:
			c.hangUp(service.BadRequest(err))
		case !whole:
			return requests
		case len(args) > 0:
			c.answer(args, kind != redcon.Redis)
		}
		if requests = rest; len(c.out) >= flushAt {
			c.flush()
		}
	}
	return requests
}

var errLength = errors.New("invalid bulk length")

// parse is [redcon.ReadNextCommand], which panics at a length that is negative or overflows.
func parse(requests []byte, buffer [][]byte) (whole bool, args [][]byte, kind redcon.Kind, rest []byte, err error) {
	defer func() {
		if recover() != nil {
			err = errLength
		}
	}()
	return redcon.ReadNextCommand(requests, buffer)
}

// identify returns nil unless the connection's secret is in force now.
func (c *conn) identify() *tokens.Token {
	if token := c.server.config.Tokens().Find(c.secret); token != c.token {
		c.count()
		c.token, c.workBegan = token, time.Time{} // the context of the work has the token
	}
	return c.token
}

func (c *conn) count() {
	if c.token != nil && c.uncounted > 0 {
		c.server.config.Answered(c.token, c.uncounted)
	}
	c.uncounted = 0
}

// flush ends the connection after a failed write: the client has gone, and its IDs are a gap.
func (c *conn) flush() {
	if c.count(); len(c.out) == 0 {
		return
	}
	if _, err := c.socket.Write(c.out); err != nil {
		c.done = true
	}
	c.out = c.out[:0]
}

// prefixes are those of Redis's own that clients act on.
var prefixes = map[service.Code]string{tokens.CodeUnauthorized: "NOAUTH", tokens.CodeForbidden: "NOPERM"}

// A prefixedError is an error whose prefix does not follow from its code.
type prefixedError struct {
	prefix string
	error
}

func (e prefixedError) Unwrap() error { return e.error }

func (c *conn) fail(err error) {
	failure := service.FailureOf(err)
	c.server.config.Failed(c.token, failure)
	prefix := prefixes[failure.Code]
	if own, ok := errors.AsType[prefixedError](err); ok {
		prefix = own.prefix
	} else if prefix == "" {
		prefix = "ERR " + string(failure.Code) + ":"
	}
	c.out = redcon.AppendError(c.out, prefix+" "+failure.Message)
}

func (c *conn) hangUp(err error) {
	c.fail(err)
	c.done = true
}

// workContext bounds a command. Those of one second share a context, so that none allocates its own.
func (c *conn) workContext() context.Context {
	if c.work == nil || time.Since(c.workBegan) >= time.Second {
		if c.work != nil {
			c.cancelWork()
		}
		c.workBegan = time.Now()
		c.work, c.cancelWork = context.WithTimeout(service.WithScope(c.lifetime, c.token), c.server.config.Work)
	}
	return c.work
}

func (c *conn) close() {
	if c.work != nil {
		c.cancelWork()
	}
	c.endTransaction()
	_ = c.socket.Close()
}
