package store

import (
	"context"
	"errors"
)

// MaxConnections is the most that a store on a server has open.
const MaxConnections = 7

// A Pool is a store that keeps connections open between calls.
type Pool interface {
	// DropIdle closes the idle connections, so that the next call dials.
	DropIdle()
}

// DropIdle closes db's idle connections, if it keeps any.
func DropIdle(db Store) {
	if pool, ok := db.(Pool); ok {
		pool.DropIdle()
	}
}

// CallsForNewConnections reports whether a call's failure makes the idle connections
// useless. They lead to the same server, while its address may have moved on.
func CallsForNewConnections(err error) bool {
	return !errors.Is(err, context.Canceled) && (errors.Is(err, ErrWrongNode) || Classify(err) == Down)
}

type onConnectKey struct{}

// OnConnect returns a context under which a store calls connected once it has opened a new connection.
func OnConnect(ctx context.Context, connected func()) context.Context {
	return context.WithValue(ctx, onConnectKey{}, connected)
}

// Connected calls what [OnConnect] has put into ctx, if anything.
func Connected(ctx context.Context) {
	if connected, ok := ctx.Value(onConnectKey{}).(func()); ok {
		connected()
	}
}
