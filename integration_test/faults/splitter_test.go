//go:build unix

package faults

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// A splitter is a proxy that, like ProxySQL, sends plain SELECTs outside transactions to a replica.
type splitter struct {
	addr             string
	primary, replica *mysql.Config
	// locksToo sends locking reads there as well, as a careless rule would.
	locksToo atomic.Bool
	diverted atomic.Int64
}

func newSplitter(t *testing.T, primary, replica *mysql.Config) *splitter {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	s := &splitter{addr: listener.Addr().String(), primary: primary, replica: replica}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(client)
		}
	}()
	return s
}

func (s *splitter) dsn() string {
	config := s.primary.Clone()
	config.Addr, config.TLSConfig = s.addr, "false" // the splitter reads the packets
	return config.FormatDSN()
}

// serve relays replies unparsed, since a client has one request out at a time. On any error it hangs up.
func (s *splitter) serve(client net.Conn) {
	defer client.Close()
	primary, err := net.Dial("tcp", s.primary.Addr)
	if err != nil {
		return
	}
	defer primary.Close()
	replica, err := logIn(s.replica)
	if err != nil {
		return
	}
	defer replica.Close()
	for _, server := range []net.Conn{primary, replica} {
		go func() {
			_, _ = io.Copy(client, server)
			_ = client.Close()
		}()
	}
	for inTransaction := false; ; {
		request, err := rig.ReadPacket(client)
		if err != nil {
			return
		}
		// The sequence number is 0 for a command, and the command is 3 for a query.
		statement, isQuery := bytes.CutPrefix(request[3:], []byte{0, 3})
		inTransaction = inTransaction || bytes.HasPrefix(statement, []byte("START TRANSACTION"))
		server := primary
		if isQuery && !inTransaction && bytes.HasPrefix(statement, []byte("SELECT")) &&
			(s.locksToo.Load() || !bytes.Contains(statement, []byte("FOR UPDATE"))) {
			s.diverted.Add(1)
			server = replica
		}
		if _, err := server.Write(request); err != nil {
			return
		}
	}
}

// logIn has the driver do the handshake, and returns the bare connection.
func logIn(config *mysql.Config) (net.Conn, error) {
	var conn net.Conn
	config = config.Clone()
	config.DialFunc = func(ctx context.Context, network, addr string) (_ net.Conn, err error) {
		conn, err = new(net.Dialer).DialContext(ctx, network, addr)
		return conn, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	_, err = connector.Connect(context.Background())
	return conn, err
}
