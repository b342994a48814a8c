package redis

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"
)

// Listen listens on a TCP address or a socket's path. It takes the place of a socket
// that a killed server has left behind, but never of a live one or of another file.
func Listen(ctx context.Context, address net.Addr) (net.Listener, error) {
	if path := address.String(); address.Network() == "unix" && isAbandoned(ctx, path) {
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	return new(net.ListenConfig).Listen(ctx, address.Network(), address.String())
}

func isAbandoned(ctx context.Context, path string) bool {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return false
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err == nil {
		_ = conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}
