package redis

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/redcon"

	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

// The commands that clients send as they connect.

const (
	// redisVersion is the first with CLIENT SETINFO. Clients choose what to send by it.
	redisVersion = "7.2.0"

	helloUsage  = "HELLO [2|3 [AUTH user token] [SETNAME name]]"
	clientUsage = "CLIENT ID, GETNAME, SETNAME name, or SETINFO attribute value"
	configUsage = "CONFIG GET name"
)

var errWrongToken = prefixedError{"WRONGPASS", service.Failure{Code: tokens.CodeUnauthorized, Message: "the token is wrong: give the client a token of this server as its password"}}

func (c *conn) ok() error {
	c.out = redcon.AppendOK(c.out)
	return nil
}

func is(arg []byte, word string) bool { return strings.EqualFold(string(arg), word) }

// auth ignores the user, as the status page does.
func (c *conn) auth(args [][]byte) error {
	if err := c.signIn(args[len(args)-1]); err != nil {
		return err
	}
	return c.ok()
}

func (c *conn) signIn(secret []byte) error {
	digest := tokens.DigestOf(string(secret))
	if c.server.config.Tokens().Find(digest) == nil {
		return errWrongToken
	}
	c.secret = digest
	return nil
}

func (c *conn) hello(args [][]byte) error {
	protocol := c.protocol
	if len(args) > 0 {
		if protocol = map[string]int{"2": 2, "3": 3}[string(args[0])]; protocol == 0 {
			return prefixedError{"NOPROTO", service.BadRequest(errors.New("unsupported protocol version: ask for 2 or 3"))}
		}
		args = args[1:]
	}
	for len(args) > 0 {
		switch {
		case is(args[0], "auth") && len(args) >= 3:
			if err := c.signIn(args[2]); err != nil {
				return err
			}
			args = args[3:]
		case is(args[0], "setname") && len(args) >= 2:
			c.clientName, args = string(args[1]), args[2:]
		default:
			return wrongUsage(helloUsage)
		}
	}
	if c.identify() == nil {
		return errNoToken
	}
	c.protocol = protocol
	c.beginMap(7)
	c.replyStrings("server", "redis", "version", redisVersion, "proto")
	c.out = redcon.AppendInt(c.out, int64(protocol))
	c.replyStrings("id")
	c.out = redcon.AppendInt(c.out, c.id)
	c.replyStrings("mode", "standalone", "role", "master", "modules")
	c.out = redcon.AppendArray(c.out, 0)
	return nil
}

// beginMap and replyNull write the only two forms that differ in version 3, which redcon lacks.
func (c *conn) beginMap(pairs int) {
	if c.protocol == 3 {
		c.out = fmt.Appendf(c.out, "%%%d\r\n", pairs)
	} else {
		c.out = redcon.AppendArray(c.out, 2*pairs)
	}
}

func (c *conn) replyNull() {
	if c.protocol == 3 {
		c.out = append(c.out, "_\r\n"...)
	} else {
		c.out = redcon.AppendNull(c.out)
	}
}

func (c *conn) replyStrings(texts ...string) {
	for _, text := range texts {
		c.out = redcon.AppendBulkString(c.out, text)
	}
}

func (c *conn) quit([][]byte) error {
	c.done = true
	return c.ok()
}

func (c *conn) ping(args [][]byte) error {
	if len(args) == 0 {
		c.out = redcon.AppendString(c.out, "PONG")
	} else {
		c.out = redcon.AppendBulk(c.out, args[0])
	}
	return nil
}

func (c *conn) selectDatabase(args [][]byte) error {
	if string(args[0]) != "0" {
		return service.BadRequest(errors.New("there is only database 0: take the number out of the client's settings"))
	}
	return c.ok()
}

// javaScriptClient matches the names that JavaScript's libraries give themselves.
var javaScriptClient = regexp.MustCompile(`(?i)^(ioredis|iovalkey|node-?redis|node-?valkey|glidejs)`)

func (c *conn) client(args [][]byte) error {
	switch {
	case is(args[0], "id"):
		c.out = redcon.AppendInt(c.out, c.id)
	case is(args[0], "getname") && c.clientName == "":
		c.replyNull()
	case is(args[0], "getname"):
		c.replyStrings(c.clientName)
	case is(args[0], "setname") && len(args) == 2:
		c.clientName = string(args[1])
		return c.ok()
	case is(args[0], "setinfo") && len(args) == 3:
		if is(args[1], "lib-name") && javaScriptClient.Match(args[2]) {
			c.readsAsFloat = true
		}
		return c.ok()
	default:
		return unknownCommand("CLIENT " + string(args[0]))
	}
	return nil
}

// noteReadyCheck recognises the releases of ioredis that do not give their name. They ask for
// "info", in lower case, before they draw. Other libraries write INFO, or take a string as well.
func (c *conn) noteReadyCheck(args [][]byte) {
	if len(args) == 1 && string(args[0]) == "info" && len(c.names) == 0 {
		c.readsAsFloat = true
	}
}

func (c *conn) info([][]byte) error {
	c.replyStrings("# Server\r\nredis_version:" + redisVersion + "\r\nserver_name:idalloc\r\nredis_mode:standalone\r\n\r\n" +
		"# Persistence\r\nloading:0\r\n\r\n# Replication\r\nrole:master\r\n\r\n# Cluster\r\ncluster_enabled:0\r\n")
	return nil
}

// listCommands lists none. Clients want the list only to route keys in a cluster.
func (c *conn) listCommands([][]byte) error {
	c.out = redcon.AppendArray(c.out, 0)
	return nil
}

// settings are those that redis-benchmark and StackExchange.Redis ask for.
var settings = map[string]string{"save": "", "appendonly": "no", "databases": "1", "timeout": "0"}

func (c *conn) config(args [][]byte) error {
	if !is(args[0], "get") {
		return wrongUsage(configUsage)
	}
	var pairs []string
	for _, arg := range args[1:] {
		name := strings.ToLower(string(arg))
		if value, known := settings[name]; known {
			pairs = append(pairs, name, value)
		}
	}
	c.beginMap(len(pairs) / 2)
	c.replyStrings(pairs...)
	return nil
}
