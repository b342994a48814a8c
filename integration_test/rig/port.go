package rig

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Port is a loopback TCP port that stays free while its server is down: it lies below the range
// that the kernel picks from, and other rigs keep off it while the UDP port of that number is held.
type Port struct {
	Number int
	claim  net.PacketConn
}

// ReservePort claims a free port.
func ReservePort() (*Port, error) {
	const lowest, count, tries = 12000, 20000, 100
	var config net.ListenConfig
	var err error
	for range tries {
		port := &Port{Number: lowest + rand.IntN(count)}
		if port.claim, err = config.ListenPacket(context.Background(), "udp", port.Addr()); err != nil {
			continue
		}
		var listener net.Listener
		if listener, err = config.Listen(context.Background(), "tcp", port.Addr()); err == nil {
			return port, listener.Close()
		}
		err = errors.Join(err, port.Release())
	}
	return nil, fmt.Errorf("find a free port: %w", err)
}

// Addr returns the port as host:port.
func (p *Port) Addr() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(p.Number)) }

// Release lets others have the port.
func (p *Port) Release() error { return p.claim.Close() }
