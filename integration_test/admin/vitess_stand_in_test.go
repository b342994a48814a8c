package admin_test

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// vitessRowLimit is the most rows that Vitess returns for a query.
const vitessRowLimit = 10_000

// asOnVitess returns the database by way of a proxy that has the quirks seen on Vitess 24, in an unsharded keyspace:
//
//   - A result of over 10,000 rows is an error.
//   - In information_schema, DATABASE() matches nothing, and the database NAME is shown as vt_NAME, which no statement may use.
//   - LOCK TABLES is ignored.
//   - An unknown statement is error 1105. All statements that show replication are taken to be unknown.
func asOnVitess(t *testing.T, db *rig.Database) cli {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go (&vitessSession{database: db.Name}).serve(client, db.Config.Addr)
		}
	}()
	config := db.Config.Clone()
	config.Addr, config.TLSConfig = listener.Addr().String(), "false" // the stand-in reads the packets
	return cli{t, config.FormatDSN()}
}

type vitessSession struct {
	database string
	// readsCatalog says that the latest query is of information_schema, and packets counts its answer.
	readsCatalog atomic.Bool
	packets      atomic.Int64
}

var (
	ownSchema   = regexp.MustCompile(`(?i)(schema\s*=\s*)database\(\)`)
	tableLock   = regexp.MustCompile(`(?is)^(UN)?LOCK TABLES.*`)
	replication = regexp.MustCompile(`(?i)^SHOW (ALL )?(REPLICA|SLAVE)`)
)

// serve hangs up on any error.
func (s *vitessSession) serve(client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer server.Close()
	go s.relayAnswers(client, bufio.NewReader(server))
	for {
		request, err := rig.ReadPacket(client)
		if err != nil {
			return
		}
		s.packets.Store(0)
		// The sequence number is 0 for a command, and the command is 3 for a query.
		if query, isQuery := bytes.CutPrefix(request[3:], []byte{0, 3}); isQuery {
			s.readsCatalog.Store(bytes.Contains(query, []byte("information_schema.")))
			query = ownSchema.ReplaceAll(query, []byte("$1''"))
			query = tableLock.ReplaceAll(query, []byte("DO 0"))
			request = packet(0, append([]byte{3}, replication.ReplaceAll(query, []byte("UNKNOWN"))...))
		}
		if _, err := server.Write(request); err != nil {
			return
		}
	}
}

func (s *vitessSession) relayAnswers(client net.Conn, server *bufio.Reader) {
	defer client.Close()
	out := bufio.NewWriter(client)
	withLength := func(text string) []byte { return append([]byte{byte(len(text))}, text...) }
	const mostColumns = 50
	for {
		answer, err := rig.ReadPacket(server)
		if err != nil {
			return
		}
		number, payload := answer[3], answer[4:]
		tooMany := s.packets.Add(1) > vitessRowLimit+mostColumns
		switch {
		case tooMany:
			payload = errorPayload(10001, "Row count exceeded 10000")
		case bytes.HasPrefix(payload, errorPayload(1064, "")[:3]):
			payload = errorPayload(1105, "syntax error")
		case s.readsCatalog.Load():
			payload = bytes.ReplaceAll(payload, withLength(s.database), withLength("vt_"+s.database))
		}
		_, err = out.Write(packet(number, payload))
		for tooMany && err == nil && !isLastPacket(answer) {
			answer, err = rig.ReadPacket(server)
		}
		if err == nil && (tooMany || server.Buffered() == 0) {
			err = out.Flush()
		}
		if err != nil {
			return
		}
	}
}

// isLastPacket reports whether a packet ends a result's rows.
func isLastPacket(packet []byte) bool { return packet[4] >= 0xfe }

func packet(number byte, payload []byte) []byte {
	header := binary.LittleEndian.AppendUint32(nil, uint32(len(payload))|uint32(number)<<24)
	return append(header, payload...)
}

func errorPayload(code uint16, message string) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte{0xff}, code), []byte("#HY000"+message))
}

func TestTheStandInForVitessRefusesALongResult(t *testing.T) {
	t.Parallel()
	db, err := asOnVitess(t, rig.Shared(t).NewDatabase(t)).target().Store()
	require.NoError(t, err)
	defer db.Close()
	tens := "(SELECT 0" + strings.Repeat(" UNION ALL SELECT 0", 10) + ")"
	require.ErrorContains(t, db.DB().Select(new([]int), "SELECT 1 FROM "+tens+" a, "+tens+" b, "+tens+" c, "+tens+" d"), "Row count exceeded")
}
