package redis

import (
	"context"
	"fmt"
	"strconv"

	"github.com/tidwall/redcon"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

const (
	// maxNames is how many names a connection keeps as strings, so that drawing from them allocates nothing.
	maxNames = 64
	// maxExact is the highest integer that a float64 tells from its neighbours.
	maxExact = 1<<53 - 1
)

// allowedName returns the folded name, if the connection's token may draw from it.
func (c *conn) allowedName(given []byte) (string, error) {
	name, seen := c.names[string(given)]
	if !seen {
		text := string(given)
		if err := sequence.ValidateName(text); err != nil {
			return "", service.BadRequest(err)
		}
		if len(c.names) == maxNames {
			clear(c.names)
		}
		name = sequence.FoldName(text)
		c.names[text] = name
	}
	if err := c.token.CheckRight(tokens.Draw); err != nil {
		return "", err
	}
	return name, c.token.CheckName(name)
}

func (c *conn) incr(args [][]byte) error {
	name, err := c.allowedName(args[0])
	if err != nil {
		return err
	}
	id, err := c.server.config.Service.Next(c.workContext(), name)
	if err == nil {
		c.replyID(id)
	}
	return err
}

func (c *conn) incrBy(args [][]byte) error {
	// Python's client sends every INCR in this form, and needs the buffer and the fallback too.
	if string(args[1]) == "1" {
		return c.incr(args)
	}
	name, err := c.allowedName(args[0])
	if err != nil {
		return err
	}
	count, err := strconv.ParseInt(string(args[1]), 10, 64)
	if err != nil || count < 1 {
		return service.BadRequest(fmt.Errorf("the count is %s: give a whole number from 1 up, since a counter never goes back", idtext.Quote(string(args[1]))))
	}
	if err := c.token.CheckCount(count); err != nil {
		return err
	}
	last, err := c.server.config.Service.Consecutive(c.workContext(), name, count)
	if err == nil {
		c.replyID(last)
	}
	return err
}

// replyID sends a string where the client would round an integer to another ID.
func (c *conn) replyID(id int64) {
	if c.readsAsFloat && (id > maxExact || id < -maxExact) {
		c.replyIDAsString(id)
	} else {
		c.out = redcon.AppendInt(c.out, id)
	}
}

func (c *conn) replyIDAsString(id int64) {
	var digits [len("-9223372036854775808")]byte
	c.out = redcon.AppendBulk(c.out, strconv.AppendInt(digits[:0], id, 10))
}

// next draws from the sequence of that name, and from the series if there is none.
func (c *conn) next(args [][]byte) error {
	name, err := c.allowedName(args[0])
	if err != nil {
		return err
	}
	ctx, ids := c.workContext(), c.server.config.Service
	if ids.Known(name) == nil {
		if _, isSeries := c.server.series.Load(name); isSeries {
			return c.nextOfSeries(ctx, name)
		}
	}
	id, err := ids.Next(ctx, name)
	if err == nil {
		c.replyIDAsString(id)
		return nil
	}
	if ids.Known(name) != nil {
		return err
	}
	// In an outage the sequence is not known to be missing, but a series that is open has numbers left.
	seriesErr := c.nextOfSeries(ctx, name)
	if seriesErr == nil || isNotFound(err) && !isNotFound(seriesErr) {
		return seriesErr
	}
	return err
}

func (c *conn) nextOfSeries(ctx context.Context, name string) error {
	numbers, err := c.server.config.Service.SeriesNumbers(ctx, name, "", 1)
	if err == nil {
		c.server.series.LoadOrStore(name, true)
		c.out = redcon.AppendBulkString(c.out, numbers[0])
	} else if isNotFound(err) {
		c.server.series.Delete(name)
	}
	return err
}

func isNotFound(err error) bool { return service.FailureOf(err).Code == service.CodeNotFound }
