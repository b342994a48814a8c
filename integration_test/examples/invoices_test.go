package examples_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestInvoicesRepeatsATransactionThatLost(t *testing.T) {
	p := newProgram(t, "invoices")
	issue := func(shops string) string {
		command := p.command(t)
		command.Stdin, command.Stderr = strings.NewReader(shops), t.Output()
		printed, err := command.Output()
		require.NoError(t, err)
		return strings.ReplaceAll(string(printed), fmt.Sprint("INV-", time.Now().UTC().Year()), "INV-yyyy")
	}
	assert.Equal(t, "north INV-yyyy-00001\nsouth INV-yyyy-00001\nnorth INV-yyyy-00002\n", issue("north\r\nsouth\n\nnorth\n"))

	// The connection's first two inserts fail as a deadlock's loser does, after they have taken a number.
	p.db.Admin.MustExec(`CREATE TRIGGER lose BEFORE INSERT ON invoices FOR EACH ROW BEGIN
		SET @attempts = COALESCE(@attempts, 0) + 1;
		IF @attempts < 3 THEN SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213; END IF;
	END`)
	assert.Equal(t, "north INV-yyyy-00003\n", issue("north\n"))
}
