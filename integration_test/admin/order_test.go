package admin_test

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rising allows gaps, as a sequence does.
var rising = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(last, _, id any) (bool, any) { return id.(int64) > last.(int64), id },
}

func TestOrderIsLinearizableAcrossProcesses(t *testing.T) {
	onStores(t, func(t *testing.T, c cli) {
		c.ok("sql", "CREATE SEQUENCE ordered CACHE 20 ORDER; CREATE SEQUENCE cached CACHE 20")
		require.True(t, porcupine.CheckOperations(rising, historyOf(t, c, "ordered")))
		require.False(t, porcupine.CheckOperations(rising, historyOf(t, c, "cached")), "the check cannot tell ORDER from NOORDER")
	})
}

// historyOf has two services with three callers each, and two loops of commands, draw in rounds.
func historyOf(t *testing.T, c cli, name string) []porcupine.Operation {
	var (
		mutex   sync.Mutex
		history []porcupine.Operation
		clients []func()
	)
	began := time.Now()
	addClient := func(calls int, draw func() (int64, error)) {
		clients = append(clients, func() {
			for range calls {
				called := time.Since(began)
				id, err := draw()
				returned := time.Since(began)
				assert.NoError(t, err)
				mutex.Lock()
				history = append(history, porcupine.Operation{Call: int64(called), Output: id, Return: int64(returned)})
				mutex.Unlock()
			}
		})
	}
	for range 2 {
		sequence := c.sequence(name)
		for range 3 {
			addClient(9, func() (int64, error) { return sequence.Next(t.Context()) })
		}
	}
	for _, args := range [][]string{{"next", name}, {"sql", "SELECT " + name + ".NEXTVAL"}} {
		addClient(1, func() (int64, error) {
			text, err := c.command(args...).Output()
			if err != nil {
				return 0, err
			}
			return strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
		})
	}
	for range 6 {
		var round sync.WaitGroup
		for _, client := range clients {
			round.Go(client)
		}
		round.Wait()
	}
	return history
}
