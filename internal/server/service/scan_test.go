package service_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func (w world) withNumbers() (sequences int) {
	for _, one := range w.ids.Stats().Sequences {
		if one.Buffered > 0 {
			sequences++
		}
	}
	return sequences
}

func TestStartReservesForAThousandSequencesAndNoMore(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		for i := range 1200 {
			w.put(fmt.Sprint("tenant/", i))
		}
		w.start()
		require.Len(t, w.ids.Stats().Sequences, 1201)
		require.Equal(t, 1000, w.withNumbers())
	})
}

func TestASequenceMadeLaterGetsNumbersAtTheNextScan(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		w.start()
		w.put("later")
		time.Sleep(time.Minute + time.Second)
		require.Equal(t, 2, w.withNumbers())
	})
}

func TestSlowRowsHoldUpTheStartOnlyBriefly(t *testing.T) {
	inWorld(t, func(t *testing.T, w world) {
		for i := range 100 {
			w.put(fmt.Sprint("slow", i))
		}
		began := time.Now()
		w.start()
		require.Equal(t, 3*time.Second, time.Since(began))
		time.Sleep(time.Minute)
		require.Equal(t, 101, w.withNumbers())
	})
}
