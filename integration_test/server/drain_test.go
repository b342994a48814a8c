package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestSIGTERMFinishesRequestsAndReleasesTheLease(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), "INSERT INTO id_alloc (biz_tag) VALUES ('orders')")
	p := serve(t, db.DSN)
	conn, err := net.Dial("tcp", strings.TrimPrefix(p.url, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	answers := bufio.NewReader(conn)
	read := func(wantStatus int) string {
		response, err := http.ReadResponse(answers, nil)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, wantStatus, response.StatusCode, string(body))
		return string(body)
	}
	const form = "count=3"
	_, err = fmt.Fprintf(conn, "POST /v1/sequences/orders/batch HTTP/1.1\r\nHost: ids\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", token, len(form))
	require.NoError(t, err)
	read(http.StatusContinue) // the handler has begun, and waits for the form

	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	p.awaitLog(t, "msg=draining")
	_, err = io.WriteString(conn, form)
	require.NoError(t, err)
	require.JSONEq(t, `{"ids":["1","2","3"]}`, read(http.StatusOK))
	require.NoError(t, p.Wait())

	var held, used int
	require.NoError(t, db.Admin.QueryRow("SELECT COUNT(token), SUM(`until` > 0) FROM id_worker").Scan(&held, &used))
	require.Equal(t, [2]int{0, 1}, [2]int{held, used})
}
