package redis

import (
	"errors"

	"github.com/tidwall/redcon"

	"github.com/idalloc/idalloc/internal/server/service"
)

// maxTransaction holds over 100,000 INCRs.
const maxTransaction = 8 << 20

// A transaction holds the commands between MULTI and EXEC, which is how Python's client sends
// a pipeline. Other clients may draw while it runs, so its IDs need not be consecutive.
type transaction struct {
	requests []byte
	commands int
	// spoiled is set once a command is refused. EXEC then runs none.
	spoiled bool
}

var (
	errNoTransaction   = service.BadRequest(errors.New("there is no transaction: send MULTI first"))
	errLongTransaction = service.Failure{Code: errTooLarge.Code, Message: "the transaction is too long for now: send fewer commands, or INCRBY"}
	errSpoiled         = prefixedError{"EXECABORT", service.BadRequest(errors.New("nothing was drawn, since a command of the transaction was refused"))}
)

func (c *conn) multi([][]byte) error {
	if c.transaction != nil {
		return service.BadRequest(errors.New("a transaction has begun already: send EXEC or DISCARD"))
	}
	c.transaction = &transaction{}
	return c.ok()
}

func (c *conn) enqueue(args [][]byte) error {
	t := c.transaction
	longer := redcon.AppendArray(t.requests, len(args))
	for _, arg := range args {
		longer = redcon.AppendBulk(longer, arg)
	}
	if len(longer) > maxTransaction || !c.server.held.TryAcquire(int64(len(longer)-len(t.requests))) {
		return errLongTransaction
	}
	t.requests, t.commands = longer, t.commands+1
	c.uncounted-- // it counts when it runs
	c.out = redcon.AppendString(c.out, "QUEUED")
	return nil
}

func (c *conn) exec([][]byte) error {
	t := c.transaction
	if t == nil {
		return errNoTransaction
	}
	c.transaction = nil
	defer c.server.held.Release(int64(len(t.requests)))
	if t.spoiled {
		return errSpoiled
	}
	c.out = redcon.AppendArray(c.out, t.commands)
	c.answerAll(t.requests)
	return nil
}

func (c *conn) discard([][]byte) error {
	if c.transaction == nil {
		return errNoTransaction
	}
	c.endTransaction()
	return c.ok()
}

func (c *conn) endTransaction() {
	if c.transaction != nil {
		c.server.held.Release(int64(len(c.transaction.requests)))
		c.transaction = nil
	}
}
