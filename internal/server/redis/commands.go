package redis

import (
	"errors"
	"fmt"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

type command struct {
	// run gets the arguments after the command's name. It has written nothing if it returns an error.
	run              func(c *conn, args [][]byte) error
	minArgs, maxArgs int
	usage            string
	// public commands need no token.
	public bool
	// immediate commands are not queued by MULTI.
	immediate bool
}

const anyNumber = maxRequest

// commands is filled by init, since EXEC refers to it.
var commands map[string]*command

func init() {
	commands = map[string]*command{
		"incr":   {run: (*conn).incr, minArgs: 1, maxArgs: 1, usage: "INCR name"},
		"incrby": {run: (*conn).incrBy, minArgs: 2, maxArgs: 2, usage: "INCRBY name count"},
		"next":   {run: (*conn).next, minArgs: 1, maxArgs: 1, usage: "NEXT name"},

		"multi":   {run: (*conn).multi, usage: "MULTI", immediate: true},
		"exec":    {run: (*conn).exec, usage: "EXEC", immediate: true},
		"discard": {run: (*conn).discard, usage: "DISCARD", immediate: true},

		"auth":    {run: (*conn).auth, minArgs: 1, maxArgs: 2, usage: "AUTH [user] token", public: true},
		"hello":   {run: (*conn).hello, maxArgs: 6, usage: helloUsage, public: true},
		"quit":    {run: (*conn).quit, usage: "QUIT", public: true, immediate: true},
		"ping":    {run: (*conn).ping, maxArgs: 1, usage: "PING [text]"},
		"echo":    {run: (*conn).ping, minArgs: 1, maxArgs: 1, usage: "ECHO text"},
		"select":  {run: (*conn).selectDatabase, minArgs: 1, maxArgs: 1, usage: "SELECT 0"},
		"client":  {run: (*conn).client, minArgs: 1, maxArgs: anyNumber, usage: clientUsage},
		"info":    {run: (*conn).info, maxArgs: anyNumber},
		"command": {run: (*conn).listCommands, usage: "COMMAND"},
		"config":  {run: (*conn).config, minArgs: 2, maxArgs: anyNumber, usage: configUsage},
	}
}

// find returns nil for an unknown name. It does not allocate.
func find(name []byte) *command {
	var lower [len("discard")]byte
	if len(name) > len(lower) {
		return nil
	}
	for i, letter := range name {
		if 'A' <= letter && letter <= 'Z' {
			letter += 'a' - 'A'
		}
		lower[i] = letter
	}
	return commands[string(lower[:len(name)])]
}

var errNoToken = service.Failure{Code: tokens.CodeUnauthorized, Message: "Authentication required: give the client a token of this server as its password"}

func (c *conn) answer(args [][]byte, inline bool) {
	command, token := find(args[0]), c.identify()
	c.uncounted++
	var err error
	switch count := len(args) - 1; {
	case command == nil && inline:
		// A web page can have a browser send text of its choice, but only after a line that is no command.
		c.hangUp(service.BadRequest(errors.New("this port speaks the Redis protocol, and that line is no command: check the port, and whether it has TLS")))
		return
	case token == nil && (command == nil || !command.public):
		err = errNoToken
	case command == nil:
		err = unknownCommand(string(args[0]))
	case count < command.minArgs || count > command.maxArgs:
		err = wrongUsage(command.usage)
	case c.transaction != nil && !command.immediate:
		err = c.enqueue(args)
	default:
		c.noteReadyCheck(args)
		err = command.run(c, args[1:])
	}
	if err != nil {
		if c.fail(err); c.transaction != nil {
			c.transaction.spoiled = true
		}
	}
}

// unknownCommand starts as Redis's own message does, which clients look for.
func unknownCommand(name string) error {
	return prefixedError{"ERR", service.BadRequest(fmt.Errorf(
		"unknown command %s: this server only hands out IDs, with INCR, INCRBY and NEXT; read or change a sequence with `idalloc show` or `idalloc alter`", idtext.Quote(name)))}
}

func wrongUsage(usage string) error {
	return service.BadRequest(errors.New("wrong arguments: write " + usage))
}
